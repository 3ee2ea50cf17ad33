#!/usr/bin/env bash
# Remake docs/report.png from the sample. It needs Chromium. An argument names a run to use.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

python -m absc predict "$@" data/demo/reviews.csv --report "$work/report.html" \
  --by shop --over date:quarter
python - "$work" <<'END'
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

work = Path(sys.argv[1])
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 2000}, offline=True)
    page.goto((work / "report.html").as_uri())
    height = page.locator("#topics").bounding_box()["y"]
    page.screenshot(path=work / "top.png", clip={"x": 0, "y": 0, "width": 1100, "height": height})
Image.open(work / "top.png").quantize(256, Image.Quantize.FASTOCTREE).save("docs/report.png", optimize=True)
END
