"""The outcome of `adapter check` as JUnit XML, which CI services show test by test."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from xml.etree import ElementTree

from adapter.model.diagnostic import Diagnostic, Location
from adapter.review.lock.yaml_writer import visible


@dataclass(frozen=True, slots=True)
class Case:
    suite: str
    name: str
    location: Location
    failures: Sequence[Diagnostic] = ()
    skipped: bool = False


def as_junit(cases: Sequence[Case]) -> bytes:
    root = ElementTree.Element("testsuites", _counts("adapter check", cases))
    for name, group in groupby(cases, lambda case: case.suite):
        own = list(group)
        ElementTree.SubElement(root, "testsuite", _counts(name, own)).extend(map(_case, own))
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"


def _counts(name: str, cases: Sequence[Case]) -> dict[str, str]:
    failures, skipped = sum(bool(case.failures) for case in cases), sum(case.skipped for case in cases)
    return {"name": visible(name), "tests": str(len(cases)), "failures": str(failures), "skipped": str(skipped)}


def _case(case: Case) -> ElementTree.Element:
    # XML has no way to write most control characters, so they are made visible.
    names = {"classname": case.suite, "name": case.name, "file": case.location.file, "line": str(case.location.line)}
    element = ElementTree.Element("testcase", {key: visible(value) for key, value in names.items()})
    if case.failures:
        first = case.failures[0]
        failure = ElementTree.SubElement(element, "failure", type=first.code, message=visible(first.message))
        failure.text = "\n".join(visible(line) for found in case.failures for line in str(found).split("\n"))
    elif case.skipped:
        ElementTree.SubElement(element, "skipped")
    return element
