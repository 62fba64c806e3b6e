// The enums and constraints whose records differ between LLVM 19 and 22.
include "mlir/IR/OpBase.td"
include "mlir/IR/EnumAttr.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
}

def Toy_Side : I32EnumAttr<"Side", "", [I32EnumAttrCase<"Left", 0, "left">,
                                        I32EnumAttrCase<"Right", 3, "right">]> {
  let cppNamespace = "::toy";
}
def Toy_Size : I64EnumAttr<"Size", "", [I64EnumAttrCase<"Small", 1, "small">]>;
def Toy_Flags : I8BitEnumAttr<"Flags", "", [I8BitEnumAttrCaseNone<"none">,
                                            I8BitEnumAttrCaseBit<"fast", 1>]>;

def Toy_PickOp : Op<Toy_Dialect, "pick"> {
  let arguments = (ins F8E4M3FN:$input, DefaultValuedAttr<Toy_Side, "Side::Right">:$side,
                   OptionalAttr<Toy_Size>:$size, Toy_Flags:$flags);
}
