"""The two commonest rewrites, in their usual cases, with no more work than those need.

Each does what `Rewriter.replace` would, and records the same. In any other case it changes nothing,
and says so. Most of a rewrite's time goes here, so both make few calls.
"""

from interp.ir.core import CREATED, IMPLIED, Op, Signature, Value
from interp.ir.wide import WIDE
from interp.rewrite.rewriter import Rewriter


def bypass(rewriter: Rewriter, old: Op, new: Value) -> bool:
    """An op with one use, not the last of its block, gives way to an earlier value of that block
    and of the same type. That can break nothing.
    """
    block, following, start = old.block, old.next, old.start
    if block is None or following is None or len(old.results) != 1:
        return False
    (result,), source = old.results, new.op
    if old.origin == IMPLIED or old.regions or old.successors or len(result.uses) != 1:
        return False
    if source is None:
        if new.block is not block:
            return False
    elif source.block is not block or source.regions or source.start >= start:
        return False
    (user,) = result.uses
    if user.start <= start or new.type is not result.type:
        return False
    if not new.name or new.name == result.name or type(user) is not Op:  # see `wide`
        return False
    module, operands = rewriter.module, user.operands
    if len(operands) == 1:
        user.operands = (new,)
    elif len(operands) == 2:
        user.operands = (new, operands[1]) if operands[0] is result else (operands[0], new)
    elif len(operands) <= WIDE:
        at = operands.index(result)
        user.operands = (*operands[:at], new, *operands[at + 1 :])
    else:
        return False
    if user not in module.modified:
        module.modified[user] = user.signature, operands
    new.uses.append(user)
    result.uses = []
    following.prev = previous = old.prev
    if previous is None:
        block.first = following
    else:
        previous.next = following
    rewriter._retire(old)
    for operand in old.operands:
        operand._drop_use(old)
    changes = rewriter.changes
    changes.touched.append(user)
    changes.released.append(result)
    changes.shrunk.append(block)
    changes.erased.append(old)
    return True


def take_over(
    rewriter: Rewriter, old: Op, signature: Signature, operands: tuple[Value, ...]
) -> bool:
    """A new op with the same one result type takes the result and the place of an op, so that no
    user changes. It must be the op before which the rewriter inserts.
    """
    block, following, results = old.block, old.next, old.results
    if (
        old is not rewriter._before
        or block is None
        or following is None
        or old.origin == IMPLIED
        or old.regions
        or old.successors
        or len(results) != 1
        or results[0] in operands
        or signature.result_types != old.signature.result_types
    ):
        return False
    changes, module, op = rewriter.changes, rewriter.module, Op()
    if signature.info is not None:
        if (signature.outline, len(operands)) not in rewriter._verifier.plain_forms:
            return False
        changes.to_verify.append(op)
    op.signature = signature
    op.operands = operands
    op.results = results
    op.regions = op.successors = ()
    op.location = rewriter.location
    op.origin = CREATED
    op.start = start = old.start
    op.length = 0
    op.rank = old.rank
    op.block = block
    op.next = rewriter._before = following
    op.prev = previous = old.prev
    for operand in operands:
        operand.uses.append(op)
        source = operand.op
        if source is None:
            if operand.block is not block:
                rewriter._note_use(operand, op)
        elif source.block is not block or source.start >= start:
            rewriter._note_use(operand, op)
    if previous is None:
        block.first = op
    else:
        previous.next = op
    (result,) = results
    following.prev = result.op = op
    module.modified[op] = None
    rewriter._retire(old)
    for operand in old.operands:
        operand._drop_use(old)
    if (owner := block.region.op) is not None:
        changes.to_verify.append(owner)
    changes.erased.append(old)
    changes.touched.append(op)
    users = result.uses
    if len(users) > 1:  # put them in the order in which `replace_uses` would move them
        if type(users) is list and len({*users}) == len(users):
            users.reverse()
        else:
            users = result.users
            result.uses = result._once_for_each_use(users)
    changes.touched += users
    return True
