"""The reports as Chromium shows and prints them."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from xml.etree import ElementTree

import pytest

from tests.core.report import examples
from voicelr.core.report.case import render_case
from voicelr.core.report.sweep import render_sweep
from voicelr.core.report.validation import render_validation

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
MARKUP = """"'></title></pre><mark>&amp;</mark>{{ 7 * 7 }}$\\oops$ 声"""

# The frame is as wide as the printed text of an A4 page.
INSPECTOR = """<iframe src="report.html" style="width: 176mm; border: 0"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document;
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.textContent,
    injected: page.querySelectorAll("mark").length,
    sources: [...page.querySelectorAll("[src], [href]")].map(each => (each.src || each.href).split(":")[0]),
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};
</script>"""

REPORTS = {
    "case": lambda name: {
        "report.html": render_case(
            examples.case_report(examples.finding((2.0, 1.0), name), examples.refused(name), name=name)
        )
    },
    "validation": lambda name: render_validation(
        examples.validation_report(*(examples.condition_pair(questioned=each, name=name) for each in "ab"), name=name)
    ),
    "sweep": lambda name: render_sweep(examples.sweep_report(name)),
}


@pytest.fixture
def chromium(tmp_path):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")

    def run(*arguments):
        command = [program, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()

    return run


@pytest.mark.parametrize("kind", REPORTS)
def test_users_text_is_all_shown_as_text_on_a_self_contained_page(kind, chromium, tmp_path):
    written = set()

    def name(text):
        if not text.startswith("speaker"):
            written.add(text + MARKUP)
        return text + MARKUP + "\x0b" + 60 * "w"

    files = REPORTS[kind](name)
    (tmp_path / "report.html").write_bytes(files.pop("report.html"))
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    dom = chromium("--allow-file-access-from-files", "--dump-dom", (tmp_path / "inspector.html").as_uri())
    page = json.loads(unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    assert [text for text in written if text not in page["text"]] == []
    assert page["injected"] == 0
    assert set(page["sources"]) == {"data"}
    assert page["drawn"] == [True] * (len(files) or 4)
    assert page["overflow"] == 0
    assert not any(ElementTree.fromstring(plot).findall(".//{*}mark") for plot in files.values())


@pytest.mark.parametrize(("kind", "most_pages"), [("case", 5), ("validation", 9)])
def test_report_prints_on_a_few_pages_of_a4(kind, most_pages, chromium, tmp_path):
    (tmp_path / "report.html").write_bytes(REPORTS[kind](str)["report.html"])
    chromium(f"--print-to-pdf={tmp_path / 'report.pdf'}", "--no-pdf-header-footer", (tmp_path / "report.html").as_uri())
    sizes = re.findall(rb"/MediaBox \[0 0 (\S+) (\S+)\]", (tmp_path / "report.pdf").read_bytes())
    assert 2 <= len(sizes) <= most_pages
    assert {(round(float(width) / 72 * 25.4), round(float(height) / 72 * 25.4)) for width, height in sizes} == {
        (210, 297)
    }
