import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.core.bucket import BucketObjects
from tests.support.programs import run_json
from tests.support.servers import S3_SECRET


@pytest.fixture
def objects(context):
    return context.store.objects


def test_objects_are_put_replaced_listed_and_deleted(objects):
    large = bytes(range(256)) * 50_000  # A bucket takes this in parts.
    held = {"tape/day=1/a.parquet": large, "tape/b": b"", "tapes/c": b"c"}
    objects.put("tapes/c", b"before")
    for key, content in held.items():
        objects.put(key, content)

    assert {key: objects.get(key) for key in objects.list()} == held
    assert sorted(objects.list("tape")) == ["tape/b", "tape/day=1/a.parquet"]
    assert list(objects.list("nothing")) == []

    objects.delete("tape/b", "tape/never")
    assert (objects.has("tape/b"), objects.get("tape/b")) == (False, None)
    assert objects.has("tapes/c")


@pytest.mark.parametrize("key", ["", "/a", "../a", "a/../b", "a//b", "a/", "a:b", "a\0", ".a"])
def test_a_key_that_could_name_something_else_is_refused(objects, key):
    with pytest.raises(ValueError, match="not an object's key"):
        objects.put(key, b"x")


@pytest.mark.many_machines
def test_a_bucket_that_does_not_exist_is_not_taken_for_an_absent_object():
    with pytest.raises(Refusal, match="NoSuchBucket"):
        BucketObjects("s3://no-such-bucket").get("a")


@pytest.mark.many_machines
def test_doctor_names_a_wrong_secret_without_showing_it(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"not-{S3_SECRET}")

    checks = {check["check"]: check for check in run_json("doctor")["data"]}

    assert checks["objects"]["status"] == "failed"
    assert "SignatureDoesNotMatch" in checks["objects"]["detail"]
    assert S3_SECRET not in str(checks)
