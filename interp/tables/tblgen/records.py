"""Reading a table out of TableGen's records, as `llvm-tblgen --dump-json` gives them.

Only facts are taken. Where ODS holds C++ (predicates, defaults, type transformers), the phrases
that we know are translated, and the rest is recorded as unknown.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, cast

from interp.ir.attributes import DenseArrayAttr, FloatAttr, IntegerAttr, StringAttr
from interp.ir.floats import FORMATS
from interp.ir.opinfo import OPTIONAL, VARIADIC, EnumInfo, Test
from interp.ir.table_json import TableData
from interp.ir.types import FloatType, IntegerType
from interp.tables import enums
from interp.tables.table import FORMAT, VERSION
from interp.tables.tblgen.predicates import combine, translate, without_namespaces

Record = dict[str, Any]
"""JSON whose keys TableGen decides, or a part of a table that is being made from it."""

_RELATIONS = {
    "AllTypesMatch": "same",
    "AllElementTypesMatch": "same_element",
    "AllShapesMatch": "same_shape",
}
_TRANSFORMERS = {
    "$_self": "same",
    "getI1SameShape($_self)": "to_i1",
    "$_self.getElementType()": "to_element",
    "getElementTypeOrSelf($_self)": "to_element",
    "SmallVector<Type,2>($_self.getNumElements(),$_self.getElementType())": "to_elements",
    "cast<ComplexType>($_self).getElementType()": "to_component",
    "$_self.getInputs()": "to_inputs",
    "$_self.getResults()": "to_results",
}
_EFFECTS = {"Read": "read", "Write": "write", "Allocate": "allocate", "Free": "free"}
# Programs attach these to ops from outside, so an op's traits do not say whether it has them.
_ATTACHED = re.compile(r"Tiling|PartialReduction|ValueBounds|RuntimeVerif|Subset|Bufferiz|Reify")


def table_data(dump: Record, source: str, licence: str = "") -> TableData:
    return cast(TableData, Records(dump).table(source, licence))


def non_empty(**fields: object) -> Record:
    return {key: value for key, value in fields.items() if value}


def is_a(record: Record, *classes: str) -> bool:
    return any(name in record["!superclasses"] for name in classes)


def compact_cpp(cpp: str | None) -> str:
    return re.sub(r"\s+", "", without_namespaces(cpp or ""))


class Records:
    def __init__(self, dump: Record) -> None:
        self.dump = dump
        self.enums: dict[str, Record] = {}
        self.interfaces = {
            record["cppInterfaceName"]: record["!name"] for record in self.named("OpInterface")
        }
        self.classes: dict[str, Test] = {}
        for record in self.all("AttrOrTypeDef"):
            if mnemonic := self.mnemonic(record):
                sigil = "#" if is_a(record, "AttrDef") else "!"
                self.classes[compact_cpp(record["cppType"])] = ["dialect", sigil + mnemonic]
        for record in self.all("EnumAttrInfo"):
            if record["genSpecializedAttr"] and (test := self.test(record["baseAttrClass"])):
                self.classes[compact_cpp(record["storageType"])] = test

    def get(self, reference: Record) -> Record:
        found: Record = self.dump[reference["def"]] if "def" in reference else reference
        return found

    def all(self, class_: str) -> list[Record]:
        return [self.dump[name] for name in self.dump["!instanceof"].get(class_, ())]

    def named(self, class_: str) -> list[Record]:
        records = self.all(class_)
        return [r for r in records if not (r["!anonymous"] or is_a(r, "DeclareInterfaceMethods"))]

    def table(self, source: str, licence: str) -> Record:
        ops = {self.op_name(record): self.op(record) for record in self.all("Op")}
        for record in self.all("EnumAttr"):
            self.enum(record)
        constraints = {
            record["!name"]: non_empty(on=on, test=self.test(record))
            for on, class_ in (("attribute", "Attr"), ("type", "Type"))
            for record in self.named(class_)
        }
        for name in self.interfaces.values():
            constraints[name] = non_empty(
                on="op", test=not _ATTACHED.search(name) and ["trait", name]
            )
        return {
            **non_empty(format=FORMAT, version=VERSION, source=source, licence=licence),
            "ops": dict(sorted(ops.items())),
            **non_empty(enums=dict(sorted(self.enums.items())), constraints=constraints),
        }

    # Ops

    def op_name(self, record: Record) -> str:
        return ".".join(filter(None, (self.get(record["opDialect"])["name"], record["opName"])))

    def op_of_class(self, cpp: str, near: Record) -> str | None:
        """The op that a C++ class name means in the namespace of the op `near`."""
        for record in self.all("Op"):
            full = f"::{record['cppNamespace']}::{record['!name'].split('_', 1)[-1]}"
            is_visible = "::" in cpp or record["opDialect"] == near["opDialect"]
            if is_visible and full.endswith(f"::{cpp.strip().lstrip(':')}"):
                return self.op_name(record)
        return None

    def op(self, record: Record) -> Record:
        arguments, results = self.entries(record["arguments"]), self.entries(record["results"])
        traits = list(self.traits(record["traits"]))
        op = non_empty(
            operands=[self.group(*a) for a in arguments if is_a(a[1], "TypeConstraint")],
            results=[self.group(*result) for result in results],
            regions=self.places(record["regions"], "VariadicRegion"),
            successors=self.places(record["successors"], "VariadicSuccessor"),
            attributes=[self.attribute(*a) for a in arguments if not is_a(a[1], "TypeConstraint")],
            relations=list(filter(None, map(self.relation, traits))),
        )
        names = set(filter(None, map(self.trait_name, traits)))
        if "HasOnlyGraphRegion" in names:
            names.add("GraphRegions")
        if "InferTypeOpInterface" in self.dump and _results_follow(op, names):
            names.add("InferTypeOpInterface")
        if (effects := self.effects(record, traits)) is not None:
            op["effects"] = effects
            names.add("MemoryEffectsOpInterface")
        declarations = record.get("extraClassDeclaration") or ""
        default = re.search(r'getDefaultDialect\(\)\s*\{\s*return\s*"(\w+)"', declarations)
        return op | non_empty(
            traits=sorted(names),
            format=re.sub(r"\s+", " ", record.get("assemblyFormat") or "").strip(),
            terminator=next(iter(self.ops_in(traits, "SingleBlockImplicitTerminator", record)), ""),
            parents=self.ops_in(traits, "HasParent", record),
            default_dialect=default and default[1],
            plain_attributes=not self.get(record["opDialect"]).get("usePropertiesForAttributes", 1),
        )

    def entries(self, dag: Record) -> list[tuple[str, Record]]:
        """The name and constraint of each argument or result."""
        pairs = [(name or "", self.get(reference)) for reference, name in dag["args"]]
        return [(n, self.get(r["constraint"]) if is_a(r, "OpVariable") else r) for n, r in pairs]

    def places(self, dag: Record, variadic: str) -> list[Record]:
        entries = self.entries(dag)
        return [
            {"name": name, **non_empty(arity=is_a(r, variadic) and VARIADIC)} for name, r in entries
        ]

    def traits(self, references: list[Record]) -> Iterator[Record]:
        for record in map(self.get, references):
            for key in ("traits", "dependentTraits", "baseInterfaces"):
                yield from self.traits(record.get(key) or [])
            if not is_a(record, "TraitList"):
                yield record

    def trait_name(self, record: Record) -> str | None:
        if is_a(record, "OpInterface"):
            return str(self.interfaces.get(record["cppInterfaceName"], record["cppInterfaceName"]))
        if not record["!anonymous"]:
            return str(record["!name"])
        if is_a(record, "NativeTrait") and not is_a(record, "SideEffectsTraitBase"):
            return re.split(r"[<:]", record["trait"])[0]
        return None

    def ops_in(self, traits: list[Record], trait: str, near: Record) -> list[str]:
        """The ops that are a trait's parameters, if all of them are in this file."""
        for record in traits:
            if found := re.fullmatch(rf"{trait}<(.*)>::Impl", record.get("trait") or ""):
                ops = [self.op_of_class(name, near) for name in found[1].split(",")]
                return list(filter(None, ops)) if all(ops) else []
        return []

    def relation(self, trait: Record) -> list[str] | None:
        for class_, same in _RELATIONS.items():
            if is_a(trait, class_):
                return [same, *trait["values"]]
        if is_a(trait, "ShapedTypeMatchesElementCountAndTypes"):
            return ["to_elements", trait["shaped"], trait["elements"]]
        if not is_a(trait, "TypesMatchWith"):
            return None
        cpp = re.sub(
            r"cast<(?!ComplexType)\w+>\(\$_self\)", "$_self", compact_cpp(trait["transformer"])
        )
        # With a comparator of its own, the types need not be equal.
        compares_equal = re.search(r"std::equal_to|llvm::equal", self.cpp(trait["predicate"]))
        rule = _TRANSFORMERS.get(cpp) if compares_equal else None
        return [rule or "to_unknown", trait["lhs"], trait["rhs"]]

    def effects(self, record: Record, traits: list[Record]) -> list[str] | None:
        """None if they are not declared, or are computed in C++."""
        if any(self.trait_name(trait) == "MemoryEffectsOpInterface" for trait in traits):
            return None
        declared = [trait for trait in traits if is_a(trait, "MemoryEffects")]
        holders = [(trait["effects"], False) for trait in declared]
        for key in ("arguments", "results"):
            for reference, _ in record[key]["args"]:
                holders.append((self.get(reference).get("decorators") or [], key == "results"))
        effects = set()
        for references, on_result in holders:
            for effect in map(self.get, references):
                if is_a(effect, "MemoryEffect"):
                    name = _EFFECTS.get(effect["effect"].rpartition("::")[2], "write")
                    # Only what an op allocates for its own result dies with it.
                    effects.add("write" if name == "allocate" and not on_result else name)
        return sorted(effects) if declared or effects else None

    # Constraints

    def cpp(self, reference: Record) -> str:
        """A predicate's whole text."""
        record = self.get(reference)
        if is_a(record, "CPred"):
            return str(record["predExpr"])
        kind, parts = record["kind"]["def"], [self.cpp(child) for child in record["children"]]
        if kind == "PredCombinerSubstLeaves":
            return parts[0].replace(record["pattern"], record["replacement"])
        if kind == "PredCombinerConcat":
            return f"{record['prefix']}{parts[0]}{record['suffix']}"
        if kind == "PredCombinerNot":
            return f"!({parts[0]})"
        operator, empty = ("&&", "true") if kind == "PredCombinerAnd" else ("||", "!true")
        return f"({operator.join(f'({part})' for part in parts) or empty})"

    def test(self, reference: Record) -> Test | None:
        record = self.get(reference)
        if is_a(record, "BitEnumAttrBase"):
            return None
        predicate = record.get("predicate")
        test = translate(self.cpp(predicate), self.classes) if predicate else None
        return test and combine("all", test)

    def constraint(self, record: Record) -> Record:
        """How a group or an attribute refers to its constraint."""
        base = record
        while base["!anonymous"] and (inner := base.get("baseAttr") or base.get("baseType")):
            base = self.get(inner)
        name, test = None if base["!anonymous"] else base["!name"], self.test(record)
        # A confined constraint with no test keeps its base's, which refuses less and so is safe.
        return non_empty(constraint=name, test=(not name or test != self.test(base)) and test)

    def built_type(self, record: Record) -> str | None:
        """The one type that meets a constraint, if ODS can build it."""
        if record.get("baseType") and is_a(record, "Variadic", "Optional"):
            record = self.get(record["baseType"])
        test = self.test(record) if record.get("builderCall") else None
        if isinstance(test, list) and test[0] in ("is", "dialect"):
            return str(test[1])
        return None

    def group(self, name: str, record: Record) -> Record:
        arity = VARIADIC if is_a(record, "Variadic") else is_a(record, "Optional") and OPTIONAL
        return {
            "name": name,
            **non_empty(arity=arity),
            **self.constraint(record),
            **non_empty(type=self.built_type(record), segments=record.get("segmentAttrName")),
        }

    # Attributes

    def mnemonic(self, record: Record) -> str | None:
        if not record.get("mnemonic"):
            return None
        return f"{self.get(record['dialect'])['name']}.{record['mnemonic']}"

    def enum(self, record: Record) -> str | None:
        """Enter the enum of an attribute in the table, if it has a syntax that we know."""
        if is_a(record, "EnumAttr"):
            info, syntax = self.get(record["enum"]), compact_cpp(record["assemblyFormat"])
            if syntax not in ("$value", "`<`$value`>`") or not record["mnemonic"]:
                return None
            held = non_empty(mnemonic=self.mnemonic(record), brackets=syntax != "$value")
        else:
            # Before LLVM 21, only the type of its values says how wide an enum is.
            value_type = self.get(record["valueType"])
            info, held = record, {"type": f"i{value_type['bitwidth']}"}
        name = info["className"] + "Attr" * (info is not record)
        name = name if record["!anonymous"] else record["!name"]
        cases = self.enum_cases(info)
        self.enums[name] = {"cases": cases["cases"], **held, **cases}
        return str(name)

    def enum_cases(self, info: Record) -> Record:
        return {
            "cases": {case["str"]: case["value"] for case in map(self.get, info["enumerants"])},
            **non_empty(
                separator=info.get("separator"),
                groups_first=bool(info.get("printBitEnumPrimaryGroups")),
            ),
        }

    def attribute(self, name: str, record: Record) -> Record:
        if not is_a(record, "Attr"):
            return {"name": name, "optional": True, "kind": "property"}
        base = record
        while base.get("baseAttr"):
            base = self.get(base["baseAttr"])
        entry = {"name": name, **non_empty(optional=bool(record["isOptional"]))}
        entry |= self.constraint(record) | self.attribute_kind(base)
        if record.get("defaultValue") and not record["isOptional"]:
            default = self.default(record, base, entry)
            entry |= {"default": default} if default else {"hidden_default": True}
        return entry

    def attribute_kind(self, base: Record) -> Record:
        storage = compact_cpp(base.get("storageType"))
        if is_a(base, "EnumAttr", "EnumAttrInfo") and (enum := self.enum(base)):
            return {"kind": "enum", "enum": enum}
        if base.get("mnemonic") or "::" in storage:
            return non_empty(kind="dialect", mnemonic=self.mnemonic(base))
        if base["!name"] == "SymbolNameAttr":
            return {"kind": "symbol_name"}
        if storage in ("UnitAttr", "TypeAttr"):
            return {"kind": storage[:4].lower()}
        if found := re.fullmatch(r"Dense(Bool|[IF]\d+)ArrayAttr", storage):
            return {"kind": "dense_array", "type": found[1].lower().replace("bool", "i1")}
        if storage in ("IntegerAttr", "BoolAttr", "FloatAttr", "StringAttr"):
            value_type = base.get("valueType")
            return non_empty(
                kind="typed", type=value_type and self.built_type(self.get(value_type))
            )
        return {}

    def default(self, record: Record, base: Record, entry: Record) -> str | None:
        cpp, kind, type_ = record["defaultValue"].strip(), entry.get("kind"), entry.get("type", "")
        if kind == "enum":
            info = self.get(base["enum"]) if "enum" in base else base
            cases = {case["symbol"]: case["value"] for case in map(self.get, info["enumerants"])}
            cases["{}"] = 0
            number = cases.get(cpp.rpartition("::")[2]) if re.fullmatch(r"[\w:{}]+", cpp) else None
            enum = EnumInfo(**self.enums[entry["enum"]])
            held = None if number is None else enums.to_attribute(enum, number)
            return held.text if held else None
        # An attribute without parameters is built by a call that ignores the default.
        if found := re.fullmatch(r"([\w:]+)::get\(\$_builder.getContext\(\)\)", _builder(record)):
            test = self.classes.get(found[1])
            return test[1] if test and test[0] == "dialect" else None
        return _literal(cpp, kind, type_, compact_cpp(base.get("storageType")))


def _builder(record: Record) -> str:
    return compact_cpp(record.get("constBuilderCall"))


def _literal(cpp: str, kind: str | None, type_: str, storage: str) -> str | None:
    """The MLIR text for a default that is a plain C++ literal."""
    if storage == "BoolAttr":
        return cpp if cpp in ("true", "false") else None
    if storage == "StringAttr":
        return StringAttr(cpp[1:-1]).text if re.fullmatch(r'"[^"\\]*"', cpp) else None
    if cpp == "{}" and storage in ("ArrayAttr", "DictionaryAttr"):
        return "[]" if storage == "ArrayAttr" else "{}"
    if type_ in FORMATS:
        found = re.fullmatch(r"(-?\d+\.?\d*(?:e-?\d+)?)(f?)", cpp)
        if found is None or kind != "typed" or (found[2] and type_ != "f32"):
            return None
        return FloatAttr.of(float(found[1]), FloatType(type_)).text
    integer = re.fullmatch(r"([su]?)i(\d+)", type_)
    number = r"-?(?:0|[1-9]\d{0,18})"
    if kind == "typed" and re.fullmatch(number, cpp):
        if integer:
            return IntegerAttr(int(cpp), IntegerType(int(integer[2]), integer[1])).text
        return f"{cpp} : index" if type_ == "index" else None
    if (
        kind == "dense_array"
        and integer
        and re.fullmatch(rf"\{{(?:{number}(?:, *|(?=}})))*}}", cpp)
    ):
        values = map(int, re.findall(number, cpp))
        return DenseArrayAttr(values, IntegerType(int(integer[2]))).text
    return None


def _results_follow(op: Record, traits: set[str]) -> bool:
    """Whether ODS derives all the result types by itself, which it does without being asked."""
    results, operands = op.get("results", []), op.get("operands", [])
    if not results or any("arity" in result for result in results):
        return False
    if "SameOperandsAndResultType" in traits:
        return any("arity" not in operand for operand in operands)
    known = {entry["name"] for entry in (*operands, *op.get("attributes", []))}
    known |= {result["name"] for result in results if "type" in result}
    for _ in results:
        for rule, *names in op.get("relations", []):
            if rule == "same" and known.intersection(names):
                known.update(names)
            elif rule.startswith("to_") and names[0] in known:
                known.add(names[1])
    return all("type" in result or (result["name"] or None) in known for result in results)
