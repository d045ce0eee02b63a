"""Paths and URLs as they may be shown: without passwords, keys or signed queries."""

import re

# A user name alone stays, since in abfs://container@account it is the container.
_PASSWORD = re.compile(r"(?<=://)[^/\s:@]*:(?!\d+/)[^\s@]{0,500}@")
# An S3 bucket has no port, and its secret key may begin with digits and a slash.
_S3_KEYS = re.compile(r"(?i)\b(s3[an]?://)[^/\s:@]*:[^\s@]{0,500}@")
_TOKEN_AS_USER = re.compile(r"(?i)\b(https?://)[^/\s@]{1,500}@")
_PARAMETERS = re.compile(r"[?;][\w.-]{1,100}=[^\s,\])'\"]*")


def without_credentials(text: str) -> str:
    """Remove `user:password@` and `?key=value` parts from every URL in the text."""
    if "://" not in text and "jdbc:" not in text:
        return text
    return _PARAMETERS.sub("", _TOKEN_AS_USER.sub(r"\1", _PASSWORD.sub("", _S3_KEYS.sub(r"\1", text))))


def shown_place(place: str) -> str:
    """A path or URL that the user gave. On the web, the whole query may be a secret."""
    if re.match(r"(?i)(?:https?|s?webhdfs)://", place):
        scheme, _, rest = re.split(r"[?#]", place, maxsplit=1)[0].partition("://")
        server, slash, path = rest.partition("/")
        place = f"{scheme}://{server.rpartition('@')[2]}{slash}{path}"
    return without_credentials(place)
