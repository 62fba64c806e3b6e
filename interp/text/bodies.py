"""Copying a block that has been read, for a text that says the same."""

from interp.ir.core import Argument, Block, Op, Region, Value


def empty_copy(model: Block, start: int) -> Block:
    """A block with the model's label and arguments, alone in a new region that starts there."""
    region = Region(start)
    block = Block(region, model.label)
    region.blocks.append(block)
    arguments = []
    for like in model.arguments:
        argument = Argument()
        argument.type = like.type
        argument.op = None
        argument.index = like.index
        argument.name = like.name
        argument.uses = []
        argument.owner = block
        argument.location = like.location
        arguments.append(argument)
    block.arguments = tuple(arguments)
    return block


# The op to copy; the numbers of its operands among the block's values; the first and the second of
# those, if it has just one or two, which saves the hot loop a loop; and its result.
_Step = tuple[Op, list[int], int | None, int | None, Value | None]


class Body:
    """A block whose ops use only its own values, and have no regions and at most one result."""

    __slots__ = ("block", "start", "steps")

    def __init__(self, start: int, block: Block) -> None:
        self.start = start  # of the text that holds it
        self.block = block
        self.steps: list[_Step] = []

    def copy_to(self, block: Block, start: int) -> list[Value]:
        """Fill a block that has its arguments, and give all its values in order.

        This is a hot loop like `LineReader._known_lines`, and builds the same objects.
        """
        shift = start - self.start
        values: list[Value] = [*block.arguments]
        previous = before_first = Op()
        for model, numbers, first, second, like in self.steps or self._number_values():
            op = Op()
            if first is None:
                op.operands = tuple(map(values.__getitem__, numbers))
                for operand in op.operands:
                    operand.uses.append(op)
            elif second is None:
                operand = values[first]
                operand.uses.append(op)
                op.operands = (operand,)
            else:
                left = values[first]
                right = values[second]
                left.uses.append(op)
                right.uses.append(op)
                op.operands = left, right
            if like is None:
                op.results = ()
            else:
                result = Value()
                result.type = like.type
                result.op = op
                result.index = 0
                result.name = like.name
                result.uses = []
                op.results = (result,)
                values.append(result)
            op.regions = op.successors = ()
            op.signature = model.signature
            op.location = model.location
            op.origin = model.origin
            op.rank = model.rank
            op.start = model.start + shift
            op.length = model.length
            op.block = block
            op.prev = previous
            previous.next = previous = op
        block.first, block.last = before_first.next, previous
        assert block.first is not None
        block.first.prev = previous.next = None
        return values

    def _number_values(self) -> list[_Step]:
        values = [*self.block.arguments, *[result for op in self.block for result in op.results]]
        number_of = {value: number for number, value in enumerate(values)}
        for op in self.block:
            numbers = [number_of[value] for value in op.operands]
            first = numbers[0] if len(numbers) in (1, 2) else None
            second = numbers[1] if len(numbers) == 2 else None
            self.steps.append((op, numbers, first, second, op.results[0] if op.results else None))
        return self.steps
