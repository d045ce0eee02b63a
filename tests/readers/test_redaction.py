import pytest

from wavecast.readers.redaction import shown_place, without_credentials


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("s3a://KEY:se/cr+et@bucket/in", "s3a://bucket/in"),
        ("s3n://KEY:123/secret@bucket/in", "s3n://bucket/in"),
        ("https://TOKEN@host/in", "https://host/in"),
        ("wasbs://box@account/in?sv=1&sig=SECRET, /other", "wasbs://box@account/in, /other"),
        ("jdbc:sqlserver://db;user=me;password=SECRET", "jdbc:sqlserver://db"),
        ("hdfs://nn:8020/mail/a@b/day=1", "hdfs://nn:8020/mail/a@b/day=1"),
        ("s3://bucket/app-?", "s3://bucket/app-?"),
    ],
)
def test_secrets_go_and_the_rest_stays(text, shown):
    assert without_credentials(text) == shown


def test_a_web_address_loses_its_whole_query():
    assert shown_place("https://me:p@ss@host:8/log?SECRET#x") == "https://host:8/log"
