include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Toy : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}
def Side : I32EnumAttr<"Side", "", [I32EnumAttrCase<"left", 0>, I32EnumAttrCase<"wide", 1, "8k">]> {
  let genSpecializedAttr = 0;
  let cppNamespace = "::toy";
}
def SideAttr : EnumAttr<Toy, Side, "side">;

def Tile : AttrDef<Toy, "Tile"> {
  let mnemonic = "tile";
  let parameters = (ins "unsigned":$rows, DefaultValuedParameter<"int64_t", "-1">:$step,
                        DefaultValuedParameter<"Side", "Side::left">:$side,
                        OptionalParameter<"::mlir::StringAttr">:$note, "bool":$packed);
  let assemblyFormat = "`<` struct(params) `>`";
}
def Scale : AttrDef<Toy, "Scale"> {
  let mnemonic = "scale";
  let parameters = (ins "double":$factor, StringRefParameter<>:$unit);
  let assemblyFormat = "`[` params `]`";
}
def Grid : TypeDef<Toy, "Grid"> {
  let mnemonic = "grid";
  let parameters = (ins ArrayRefParameter<"int64_t">:$sizes, "::mlir::Type":$element,
                        OptionalParameter<"TileAttr">:$tile);
  let assemblyFormat = "`<` `[` $sizes `]` `of` $element (`,` $tile^)? `>`";
}
def Token : TypeDef<Toy, "Token"> { let mnemonic = "token"; }
def Own : TypeDef<Toy, "Own"> {
  let mnemonic = "own";
  let parameters = (ins "int":$size);
  let assemblyFormat = "`<` custom<Size>($size) `>`";
}

def Sized : TypeDef<Toy, "Sized"> {
  let mnemonic = "sized";
  let parameters = (ins DefaultValuedParameter<"int", "usualSize()">:$size);
  let assemblyFormat = "(`<` $size^ `>`)?";
}

def Fill : Op<Toy, "fill"> {
  let arguments = (ins Scale:$scale);
  let results = (outs Grid:$out);
  let assemblyFormat = "$scale attr-dict `:` type($out)";
}
def Keep : Op<Toy, "keep"> {
  let arguments = (ins Grid:$in);
  let assemblyFormat = "$in attr-dict `:` qualified(type($in))";
}
