// A small dialect of fixed-point numbers, which lower_fixed_point.pdll lowers.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fx_Dialect : Dialect {
  let name = "fx";
  let cppNamespace = "::fx";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

// A signed number of `width` bits, of which `frac` are after the point. Arithmetic wraps.
def Fx_Fixed : TypeDef<Fx_Dialect, "Fixed"> {
  let mnemonic = "fixed";
  let parameters = (ins "unsigned":$width, "unsigned":$frac);
  let assemblyFormat = "`<` $width `,` $frac `>`";
}

def Fx_RawAttr : AttrDef<Fx_Dialect, "Raw"> {
  let mnemonic = "raw";
  let parameters = (ins "int64_t":$bits);
  let assemblyFormat = "`<` $bits `>`";
}

// Toward minus infinity, or to the nearest number, with ties upward.
def Fx_Round : I32EnumAttr<"Round", "rounding",
                           [I32EnumAttrCase<"down", 0>, I32EnumAttrCase<"nearest", 1>]> {
  let genSpecializedAttr = 0;
  let cppNamespace = "::fx";
}
def Fx_RoundAttr : EnumAttr<Fx_Dialect, Fx_Round, "round">;

class Fx_Op<string mnemonic, list<Trait> traits = []> : Op<Fx_Dialect, mnemonic, traits>;

def Fx_ConstOp : Fx_Op<"const", [Pure, ConstantLike]> {
  let arguments = (ins Fx_RawAttr:$value);
  let results = (outs Fx_Fixed:$out);
  let assemblyFormat = "$value attr-dict `:` type($out)";
}

def Fx_AddOp : Fx_Op<"add", [Pure, Commutative, SameOperandsAndResultType]> {
  let arguments = (ins Fx_Fixed:$lhs, Fx_Fixed:$rhs);
  let results = (outs Fx_Fixed:$out);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($out)";
}

def Fx_NegOp : Fx_Op<"neg", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Fx_Fixed:$x);
  let results = (outs Fx_Fixed:$out);
  let assemblyFormat = "$x attr-dict `:` type($out)";
}

def Fx_MulOp : Fx_Op<"mul", [Pure, Commutative, SameOperandsAndResultType]> {
  let arguments = (ins Fx_Fixed:$lhs, Fx_Fixed:$rhs,
                       DefaultValuedAttr<Fx_RoundAttr, "::fx::Round::down">:$round);
  let results = (outs Fx_Fixed:$out);
  let assemblyFormat = "$lhs `,` $rhs (`round` $round^)? attr-dict `:` type($out)";
}

// Applies its body `count` times, starting from `init`.
def Fx_RepeatOp : Fx_Op<"repeat",
                        [RecursiveMemoryEffects, AllTypesMatch<["init", "out"]>, SingleBlock]> {
  let arguments = (ins I64Attr:$count, Fx_Fixed:$init);
  let results = (outs Fx_Fixed:$out);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$count `,` $init attr-dict `:` type($out) $body";
}

def Fx_YieldOp : Fx_Op<"yield", [Pure, Terminator, HasParent<"RepeatOp">]> {
  let arguments = (ins Fx_Fixed:$v);
  let assemblyFormat = "$v attr-dict `:` type($v)";
}
