"""Logs behind URLs. Nothing here is imported until a URL is named."""
