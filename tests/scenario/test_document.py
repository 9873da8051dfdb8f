import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meshflock.core.errors import InputError
from meshflock.scenario.document import Document

quick = settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{k}: &a{k} [{f'*a{k - 1}, ' * 9}]\n" for k in range(1, 30))


def test_values_stay_as_typed(write):
    text = "007: [007, no, 1e3, 1:30, null, 2024-01-02]\nblank:\nquoted: 'null'"
    assert Document(write("d.yaml", text)).content == {
        "007": ["007", "no", "1e3", "1:30", "null", "2024-01-02"],
        "blank": None,
        "quoted": "null",
    }


def test_merged_keys_yield_to_written_ones(write):
    text = "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}"
    assert Document(write("d.yaml", text)).content["b"] == {"x": "1", "y": "3"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "has no keys"),
        ("- 1", "has no keys"),
        ("a:\n  b: 1\n  c: 2\n  b: 3", r"line 4, a.b: this key is repeated \(first at line 2"),
        ("a: 1\nb: [1, 2\nc: 3", "not valid YAML.*line 2"),
        ("a: é\n\nb: \x01", "line 3: .* control characters"),
        ("a: 1\n---\nb: 2", "line 3: a second YAML document"),
        ("a: 1\n[b]: 2", "line 2: a key must be plain text"),
        ("a: &a [*a]", r"line 1, a\[0\]: \*a refers to nothing"),
        ("a: {<<: 3}", "only sections of keys can be merged"),
        pytest.param("a: " + "[" * 100, "nested more than 32 deep", id="deep"),
        pytest.param(ALIAS_BOMB, "more than 300,000 values", id="alias bomb"),
    ],
)
def test_wrong_yaml_is_refused_with_the_line(write, text, message):
    with pytest.raises(InputError, match=rf"d\.yaml.*{message}"):
        Document(write("d.yaml", text))


words = st.text(max_size=8).filter(lambda word: word != "<<")
trees = st.recursive(words, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3))


@quick
@given(st.dictionaries(words, trees, max_size=3), st.booleans())
def test_what_pyyaml_writes_is_read_back(write, content, flow):
    assert Document(write("d.yaml", yaml.safe_dump(content, default_flow_style=flow))).content == content


@quick
@given(st.lists(st.sampled_from([*"[]{},\n\t'\"?|", "a: ", "  ", "- ", "&a ", "*a ", "<<: ", "---\n"]), max_size=12))
def test_any_text_gives_keys_or_an_error_that_names_the_file(write, pieces):
    try:
        valid = "top" in Document(write("d.yaml", "top: " + "".join(pieces))).content
    except InputError as error:
        valid = "d.yaml" in str(error)
    assert valid
