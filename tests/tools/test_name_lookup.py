"""dwk_name_find, on one program built with and without each kind of accelerator table."""
import shutil
import struct
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from planted import patch, section_bytes
from support import driver, fixture, run

FUNCTION, VARIABLE, TYPE, INLINED, NAMESPACE, OTHER, ANY = 1, 2, 4, 8, 16, 32, 63
IGNORE_TABLES = 1

WITH_TABLES = ["clang5-names", "clang5-types", "clang5-split", "packed/clang5-split",
               "clang5-merged", "clang5-simple", "clang5-big-endian", "half-indexed",
               "apple.dwarf", "apple-names.dwarf", "apple-joined", "map-only/apple"]
WITHOUT_TABLES = ["gcc5", "gcc4-macro", "gcc5-wide", "gcc3-macinfo", "gcc4-split", "gcc5-split",
                  "packed/gcc4-split", "clang4-split", "packed/clang4-split", "gcc5-gdb",
                  "gcc5-gdb-names", "dwz-gnu", "dwz-sup"]

# What the sources define under each name.
DEFINITIONS = {
    "get": {"subprogram get", "subprogram geo::Box::get"},
    "::get": {"subprogram get"},
    "Box::get": {"subprogram geo::Box::get"},
    "::geo::Box::get": {"subprogram geo::Box::get"},
    " geo :: Box :: get\r\n": {"subprogram geo::Box::get"},
    "_ZNK3geo3Box3getEv": {"subprogram geo::Box::get"},
    "total": {"variable total", "variable geo::deep::total"},
    "deep::total": {"variable geo::deep::total"},
    "geo::Box::made": {"variable geo::Box::made"},
    "_ZN3geo3Box4madeE": {"variable geo::Box::made"},
    "geo::hidden": {"variable geo::(anonymous namespace)::hidden"},
    "geo::(anonymous namespace)::hidden": {"variable geo::(anonymous namespace)::hidden"},
    "get::calls": {"variable calls"},
    "limit": {"variable limit"},
    "größe": {"variable größe"},
    "geo::Box": {"structure_type geo::Box"},
    "geo::Crate": {"typedef geo::Crate"},
    "Colour": {"enumeration_type geo::Colour"},
    "geo::Pair<int>": {"structure_type geo::Pair<int>"},
    "int": {"base_type int"},
    "geo::v1::Tag::operator<": {"subprogram geo::v1::Tag::operator<"},
    # Near misses, locals, members, and a function that has no code of its own.
    "Get": set(), "ge": set(), "": set(), "::": set(), "geo::get": set(), "::Box::get": set(),
    "eo::Box": set(), "geo::total": set(), "Pair<char>": set(), "local": set(), "width": set(),
    "twice": set(), "geo": set(),
}


@dataclass
class Answer:
    status: str = ""
    matches: list = field(default_factory=list)
    skipped: list = field(default_factory=list)

    @property
    def names(self):
        return [f"{tag.removeprefix('DW_TAG_')} {name}" for tag, name, *_ in self.matches]


def find(path, *names, kinds=0, flags=0, jobs=0):
    answers = []
    output = run(driver("find_names"), path, kinds, flags, jobs, *names).stdout
    for word, *fields in (line.split("\t") for line in output.splitlines()):
        if word == "name":
            answers.append(Answer())
        elif word == "status":
            answers[-1].status = fields[0]
        else:
            (answers[-1].matches if word == "match" else answers[-1].skipped).append(fields)
    return answers


class NameLookup(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.inputs = fixture("inputs/tables")

    def test_definitions_are_those_of_the_source(self):
        for program in WITH_TABLES + WITHOUT_TABLES:
            answers = find(self.inputs / program, *DEFINITIONS)
            for (name, expected), answer in zip(DEFINITIONS.items(), answers, strict=True):
                with self.subTest(program=program, name=name):
                    self.assertEqual(set(answer.names), expected)
                    self.assertEqual(answer.status, "DWK_OK" if expected else "DWK_NOT_FOUND")
                    self.assertEqual(answer.skipped, [])

    def test_tables_and_the_index_agree(self):
        names = [*DEFINITIONS, "done", "deep", "_ZL5twicei", "sum", "Pair<int>::sum", "Tag"]
        for program in WITH_TABLES:
            with self.subTest(program=program):
                self.assertEqual(find(self.inputs / program, *names, kinds=ANY),
                                 find(self.inputs / program, *names, kinds=ANY,
                                      flags=IGNORE_TABLES))

    def test_threads_change_nothing(self):
        for program in ["gcc4-macro", "gcc4-split", "dwz-sup"]:
            self.assertEqual(find(self.inputs / program, *DEFINITIONS, kinds=ANY, jobs=4),
                             find(self.inputs / program, *DEFINITIONS, kinds=ANY))

    def test_kinds(self):
        for program in ["gcc5", "clang5-names"]:
            path = self.inputs / program
            self.assertEqual(find(path, "twice", kinds=INLINED)[0].names,
                             ["inlined_subroutine twice"] * 3)
            self.assertEqual(find(path, "geo::deep", kinds=NAMESPACE)[0].names,
                             ["namespace geo::deep"])
            self.assertEqual(find(path, "done", kinds=OTHER)[0].names, ["label done"])
            self.assertEqual([len(find(path, "get", kinds=kind)[0].matches)
                              for kind in (FUNCTION, VARIABLE, TYPE)], [2, 0, 0])

    def test_inline_namespaces_and_conversions(self):
        conversion = "operator geo::Colour"
        for program in ["gcc5", "clang5-names"]:
            answers = find(self.inputs / program, "geo::Tag", "geo::Tag::" + conversion)
            self.assertEqual([answer.names for answer in answers],
                             [["structure_type geo::v1::Tag"],
                              ["subprogram geo::v1::Tag::" + conversion]])

    def test_link_time_optimisation(self):
        answers = find(self.inputs / "gcc5-lto", "main", "::get", "geo::Box")
        self.assertEqual([set(answer.names) for answer in answers],
                         [{"subprogram main"}, {"subprogram get"}, {"structure_type geo::Box"}])

    def test_a_split_type_is_found_once(self):
        for program in ["clang5-split", "packed/clang5-split", "gcc4-split", "packed/gcc4-split"]:
            self.assertEqual(find(self.inputs / program, "Box")[0].names,
                             ["structure_type geo::Box"], program)

    def test_dropped_code_is_not_a_function(self):
        for program in ["clang5-collected", "gcc5-collected"]:
            path = self.inputs / program
            self.assertEqual([answer.status for answer in find(path, "unused", "measure")],
                             ["DWK_NOT_FOUND", "DWK_OK"])
            self.assertEqual(find(path, "unused", kinds=OTHER)[0].names, ["subprogram unused"])
            self.assertEqual(len(find(path, "twice", kinds=INLINED)[0].matches), 2)

    def test_a_table_answers_for_its_units(self):
        """With no buckets filled, the table finds nothing, and the DIEs are not consulted."""
        path = self.inputs / "clang5-merged"
        (buckets,) = struct.unpack_from("<I", section_bytes(path, ".debug_names"), 20)
        emptied = patch(path, ".debug_names", 52, bytes(4 * buckets))
        self.assertEqual(find(emptied, "main")[0].status, "DWK_NOT_FOUND")
        self.assertEqual(find(emptied, "main", flags=IGNORE_TABLES)[0].names, ["subprogram main"])

    def test_a_wrong_table_is_set_aside(self):
        path = self.inputs / "clang5-merged"
        units = section_bytes(path, ".debug_names")[44:52]
        swapped = patch(path, ".debug_names", 44, units[4:] + units[:4])
        self.assertEqual([answer.names for answer in find(swapped, "main", "measure")],
                         [["subprogram main"], ["subprogram measure"]])

    def test_a_missing_file_costs_only_its_unit(self):
        for program in ["gcc5-split", "clang5-split"]:
            with tempfile.TemporaryDirectory() as folder:
                for name in [program, program + "-first.dwo"]:
                    shutil.copy(self.inputs / name, folder)
                found, lost = find(Path(folder) / program, "::main", "measure")
                self.assertEqual((found.status, found.names), ("DWK_OK", ["subprogram main"]))
                self.assertEqual((lost.status, len(lost.skipped)), ("DWK_E_MISSING", 1))
                self.assertIn(program + "-second.dwo", lost.skipped[0][0])

    def test_a_missing_supplement_is_told_once(self):
        with tempfile.TemporaryDirectory() as folder:
            (answer,) = find(shutil.copy(self.inputs / "dwz-gnu", folder), "int")
            self.assertEqual((answer.status, len(answer.skipped)), ("DWK_E_MISSING", 1))
            self.assertIn("gnu.alt", answer.skipped[0][0])

    def test_objective_c_selectors(self):
        answers = find(self.inputs / "apple-objc.o", "next", "-[Counter next]")
        self.assertEqual([answer.names for answer in answers],
                         [["subprogram -[Counter next]"]] * 2)

    def test_example(self):
        output = run(driver("example_find_name"), self.inputs / "gcc5", "geo::Box::get").stdout
        self.assertRegex(output, r"^\S*first\.cc:9\n$")


if __name__ == "__main__":
    unittest.main()
