from pathlib import Path

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored" / "v1"
EXPORTS = ROOT / "tests" / "exports"  # Small files of the kinds that real exports are.
