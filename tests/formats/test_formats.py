"""Stored files: those of every released version open, and damaged ones are refused."""

import json
import struct
import zlib
from pathlib import Path

import pytest

import pdl
from interp.bytecode import pdlc
from interp.bytecode.program import OPCODES
from pdl.loading.ruleset import contents_of

HERE = Path(__file__).parent
SAMPLE = (HERE / "v1.pdlc").read_bytes()


def test_version_1_bytecode():
    result = pdl.rewrite_file(HERE / "v1.input.mlir", HERE / "v1.pdlc")
    assert result.stats.rules == {"Fold": 1, "Rotate": 1, "Drop": 1, "Siblings": 1}
    assert result.text == (HERE / "v1.output.mlir").read_text()


def test_version_2_bytecode():
    result = pdl.rewrite_file(HERE / "v2.input.mlir", HERE / "v2.pdlc")
    assert result.stats.rules == {"Choices": 2, "Body": 1}
    assert result.text == (HERE / "v2.output.mlir").read_text()


@pytest.mark.parametrize("version", [1, 2])
def test_a_program_is_saved_in_the_oldest_version_that_holds_it(version):
    (program,) = contents_of(pdl.load_rules(HERE / f"v{version}.pdll")).programs
    assert struct.unpack_from("<I", pdlc.dumps(program), 4) == (version,)


@pytest.mark.parametrize("version", [1, 2])
def test_opcodes_keep_their_numbers(version):
    released = (HERE / f"v{version}.opcodes.txt").read_text().split()
    assert list(OPCODES)[: len(released)] == released


def test_version_1_profile():
    path = HERE / "v1.profile.json"
    assert json.loads(json.dumps(pdl.Profile.load(path).to_json())) == json.loads(path.read_text())
    guided = pdl.load_rules(HERE / "v1.pdll", profile=path)
    result = pdl.rewrite_file(HERE / "v1.input.mlir", guided)
    assert result.text == (HERE / "v1.output.mlir").read_text()


def test_saving_loses_nothing_but_the_folders():
    (program,) = contents_of(pdl.load_rules(HERE / "v1.pdll")).programs
    data = pdlc.dumps(program)
    assert pdlc.loads(data, "rules") == program._replace(files=("v1.pdll",))
    assert str(HERE).encode() not in data


def test_numbers_beyond_16_bits(tmp_path):
    attributes = ", ".join(f'a{n} = attr<"{n}">' for n in range(23_000))
    pdl.parse_rules(f"Pattern P => erase op<toy.a> {{{attributes}}};").save(tmp_path / "big.pdlc")
    rules = pdl.load_rules(tmp_path / "big.pdlc")
    assert len(contents_of(rules).programs[0].matcher.code) > 1 << 16
    entries = ", ".join(f"a{n} = {n}" for n in range(23_000))
    assert pdl.rewrite(f'"toy.a"() {{{entries}}} : () -> ()', rules).text == ""


def resealed(body):
    return SAMPLE[:8] + struct.pack("<I", zlib.crc32(body)) + body


def with_origin(origin):
    end = 16 + struct.unpack_from("<I", SAMPLE, 12)[0]
    index = json.loads(SAMPLE[16:end])
    text = json.dumps(index | {"origins": [*index["origins"], origin]}).encode()
    return resealed(struct.pack("<I", len(text)) + text + SAMPLE[end:])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "this is not a .pdlc file"),
        (b"Pattern P => erase op<toy.a>;", "this is not a .pdlc file"),
        (
            SAMPLE[:4] + b"\x07" + SAMPLE[5:],
            "format version 7, and this pdl reads 1 to 2; upgrade pdl",
        ),
        (SAMPLE[:-1], "its checksum is wrong"),
        (SAMPLE.replace(b"toy.new", b"toy.now"), "its checksum is wrong"),
        (resealed(SAMPLE[12:-24]), "its code is cut short"),
        (resealed(SAMPLE[12:].replace(b'"type"', b'"tipe"')), "damaged"),
        (resealed(SAMPLE[12:-4]), "an instruction is malformed"),
        (resealed(SAMPLE[12:-4] + b"\xff" * 4), "an instruction is malformed"),
        (resealed(SAMPLE[12:] + SAMPLE[-24:]), "there is code after the last function"),
        (with_origin([0, 0, 1]), "a number is malformed"),
        (with_origin([0, 0, 1, -1]), "a number is malformed"),
        (with_origin([0, 0, 1, True]), "a number is malformed"),
        (with_origin([0, 0, 0, 1]), "a place in a rule is unknown"),
        (with_origin([0, 99, 1, 1]), "a place in a rule is unknown"),
    ],
    ids=range(15),
)
def test_damage_is_refused(tmp_path, data, message):
    (tmp_path / "rules.pdlc").write_bytes(data)
    with pytest.raises(pdl.PdlError, match=rf"rules\.pdlc:1:1: error: .*{message}"):
        pdl.load_rules(tmp_path / "rules.pdlc")
