// A small dialect with one of each thing that a table records.
include "mlir/IR/OpBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
}

def Toy_Side : I32EnumAttr<"Side", "", [I32EnumAttrCase<"Left", 0, "left">,
                                        I32EnumAttrCase<"Right", 1, "right">]> {
  let genSpecializedAttr = 0;
  let cppNamespace = "::toy";
}
def Toy_SideAttr : EnumAttr<Toy_Dialect, Toy_Side, "side">;

def Toy_Matrix : TensorRankOf<[F32, I8], [2]>;
def Toy_Lucky : Type<CPred<"isLucky($_self)">>;

def Toy_ShiftOp : Op<Toy_Dialect, "shift", [Pure, AllTypesMatch<["input", "output"]>]> {
  let summary = "A description, which stays out of the table";
  let arguments = (ins Toy_Matrix:$input, DefaultValuedAttr<I16Attr, "-1">:$amount,
                   DefaultValuedAttr<Toy_SideAttr, "Side::Right">:$side);
  let results = (outs Toy_Matrix:$output);
  let assemblyFormat = "$side $input (`by` $amount^)? attr-dict `:` type($input)";
}

def Toy_FillOp : Op<Toy_Dialect, "fill", [AttrSizedOperandSegments]> {
  let arguments = (ins Arg<AnyMemRef, "", [MemWrite]>:$buffer, Variadic<Index>:$at,
                   Optional<Toy_Lucky>:$value,
                   DefaultValuedAttr<DenseI64ArrayAttr, "{1, 2}">:$steps,
                   DefaultValuedAttr<F32Attr, "0.5">:$scale,
                   DefaultValuedStrAttr<StrAttr, "plain">:$style,
                   DefaultValuedAttr<I64Attr, "pick()">:$seed);
}

def Toy_EndOp : Op<Toy_Dialect, "end", [Terminator, HasParent<"ScopeOp">]> {
  let assemblyFormat = "attr-dict";
}

def Toy_ScopeOp : Op<Toy_Dialect, "scope",
                     [RecursiveMemoryEffects, SingleBlockImplicitTerminator<"EndOp">]> {
  let regions = (region AnyRegion:$body);
  let assemblyFormat = "$body attr-dict";
}
