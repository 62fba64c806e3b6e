"""IR that nearly fits some random rules."""

from interp.bytecode.program import TYPES, VALUES
from interp.ir.types import I64
from pdl.rules.model import OperandNode, OperationNode, ResultNode, ResultsNode


def random_ir(rng, rules):
    """For each rule, ops that roughly follow its match."""
    lines = ['%s0, %s1 = "toy.source"() : () -> (i32, i32)']
    types = {"%s0": "i32", "%s1": "i32"}

    def count(entry):
        return rng.choice([1, 1, 1, 0, 2]) if entry.kind in (VALUES, TYPES) else 1

    for rule in rules:
        values = {}
        for node in rule.match:
            if isinstance(node, OperandNode):
                values[node] = rng.choices(list(types)[-4:], k=count(node))
            elif isinstance(node, (ResultNode, ResultsNode)):
                results = values[node.parent][node.index :]
                values[node] = results[:1] if node.index is not None else results
            elif isinstance(node, OperationNode):
                groups = [values[entry] for entry in node.operands]
                operands = [value for group in groups for value in group]
                wanted = [getattr(t, "constant", None) for t in node.types for _ in range(count(t))]
                results = {
                    f"%v{len(types) + index}": "i64" if type_ is I64 else "i32"
                    for index, type_ in enumerate(wanted)
                }
                attributes = {
                    key: getattr(entry, "constant", None) or rng.choice(["0 : i32"] * 5 + ["unit"])
                    for key, entry in node.attributes
                }
                if groups and rng.random() < 0.2:
                    sizes = ", ".join(map(str, rng.sample(list(map(len, groups)), len(groups))))
                    attributes["operandSegmentSizes"] = f"array<i32: {sizes}>"
                lines.append(
                    f'{", ".join(results)}{" = " * bool(results)}"{node.name or "toy.a"}"'
                    f"({', '.join(operands)}) "
                    f"{{{', '.join(f'{key} = {value}' for key, value in attributes.items())}}} : "
                    f"({', '.join(types[v] for v in operands)}) -> ({', '.join(results.values())})"
                )
                types |= results
                values[node] = list(results)
    return "\n".join(lines)
