from pathlib import Path

import pytest
from omegaconf import OmegaConf

from faith.errors import FaithError
from faith.runs.yaml_file import read_yaml

VALUES = "3e-3 1E5 1.e3 -1.5e+2 1_000e1 .5 010 1_000 2027-01-05 on no ~ .inf 1e e5 1:30 ${a} ???"


@pytest.mark.parametrize("value", VALUES.split())
def test_a_value_reads_as_it_does_in_hydra(value):
    (path := Path("file.yaml")).write_text(f"key: {value}\n")
    assert repr(read_yaml(path)) == repr(OmegaConf.to_container(OmegaConf.load(path)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: 1\na: 2", "duplicate key a"), ("&a [*a]", "recursion"), ("3", "a single value")],
)
def test_a_file_that_is_no_settings_is_refused(text, cause):
    (path := Path("file.yaml")).write_text(text)
    with pytest.raises(FaithError, match=cause):
        read_yaml(path)


def test_an_alias_is_a_copy():
    (path := Path("file.yaml")).write_text("a: &a {x: [1]}\nb: *a\nc: {<<: *a, x: 2}")
    content = read_yaml(path)
    content["a"]["x"].append(2)
    assert content == {"a": {"x": [1, 2]}, "b": {"x": [1]}, "c": {"x": 2}}
