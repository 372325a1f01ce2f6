import pytest

from scoring.core.errors import InputError, SetupError
from scoring.core.languages import LANGUAGES
from scoring.verifiers.programs.sources import _public_class
from tests.scoring.verifiers.helpers import system_tool

GOOD_IN_C = """
#include <math.h>
#include <stdio.h>
int main(int argc, char **argv) { return fgetc(fopen(argv[1], "r")) != 'g' * cbrt(argc - 1); } // caf\xe9
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_source_file_is_built_and_gets_the_path_of_a_verifier_atlas_case(run, encoding):
    system_tool("gcc")
    atlas = {"valid/a.txt": "good", "invalid/b.txt": "bad"}
    scored = run(GOOD_IN_C.encode(encoding), "-My check (1).C", atlas=atlas)
    assert scored.report["score"] == 1
    assert scored.summary.read_as == "Run as C, with the case's path as its argument. Exit code 0 accepts."


def test_a_compile_error_names_the_file_as_its_owner_does(run):
    system_tool("gcc")
    with pytest.raises(InputError, match=r"(?s)^week 1\.c could not be compiled\..*week 1\.c:1:\d+: error"):
        run("int main( {", "week 1.c")


def test_a_missing_compiler_is_not_the_submissions_fault(run, monkeypatch):
    monkeypatch.setattr("scoring.sandbox.toolchains.system_path", lambda isolated: "/nowhere")
    with pytest.raises(SetupError, match="Go needs go, which is not installed"):
        run("package main", "a.go")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("package a.b; import java.util.*; public final class Odd$1 extends A {}", "Odd$1"),
        ("class Solution { public static class Pair {} }", "Main"),
        ("// public class A {\n/* public class B */ class C { char c = '{'; } public\nrecord D() {}", "D"),
        ('class A { String s = "\\"} public class B {"; } @Deprecated public enum E {}', "E"),
    ],
)
def test_a_java_file_is_named_after_its_public_class(source, name):
    assert _public_class(source) == name


def test_a_java_runtime_is_not_taken_for_its_compiler():
    platform = "Linux on x86_64, with Python 3.11.2, g++ 12.2.0, Java 17.0.1"
    assert [each.name for each in LANGUAGES if each.versions([platform])] == ["Python", "C++"]
