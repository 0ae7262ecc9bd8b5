"""The table of checks: that it is well formed, that each check is tested, and its manual page."""
import importlib
import unittest
from pathlib import Path

import planted
from write_checks_page import PAGE, listed_checks, page_text


class TableOfChecks(unittest.TestCase):
    def test_each_check_has_a_planted_defect(self):
        for module in sorted(Path(__file__).parent.glob("test_*.py")):
            if "PlantedDefects" in module.read_text() and module.stem != Path(__file__).stem:
                importlib.import_module(module.stem)
        self.assertEqual({check["check"] for check in listed_checks()}, set(planted.PLANTED_CHECKS))

    def test_rows_are_well_formed(self):
        checks = listed_checks()
        self.assertEqual(len(checks), len({check["check"] for check in checks}))
        for check in checks:
            self.assertRegex(check["check"], r"^[a-z]+(-[a-z0-9]+)+$")
            self.assertRegex(check["explanation"], r"\.$")
            self.assertNotEqual(check["clause"], "")

    def test_the_manual_page_is_current(self):
        self.assertTrue(PAGE.read_text() == page_text(),
                        "run python3 tests/support/write_checks_page.py")


if __name__ == "__main__":
    unittest.main()
