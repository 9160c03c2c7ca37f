// Whole declarations, and the directives between them.
#include "vm/ffi/declarations/parser.h"

#include <bit>
#include <new>

#include "vm/object/string.h"
#include "vm/table/table.h"

namespace limb::vm::ffi {

using Sort = Token::Sort;

void declare(lua_State* state, std::string_view source, Substitutions substitutions) {
  Parser(state, source, substitutions).declarations();
}

Type* parseTypeName(lua_State* state, std::string_view source, Substitutions substitutions) {
  return Parser(state, source, substitutions).wholeTypeName();
}

void Parser::enterLevel() {
  if (++depth_ > kMaxDepth) scanner_.fail("a declaration is nested more than %d deep", kMaxDepth);
}

Type* Parser::wholeTypeName() {
  Type* type = typeName();
  scanner_.finish();
  return type;
}

// A declaration that is alone needs no semicolon.
void Parser::declarations() {
  for (bool is_first = true; !scanner_.isAt(Sort::End); is_first = false) {
    if (acceptAside()) continue;
    const bool has_body = declaration();
    if (!has_body && !(is_first && scanner_.isAt(Sort::End))) scanner_.expect(";");
  }
  scanner_.finish();
}

// What may stand between declarations, and declares nothing.
bool Parser::acceptAside() {
  if (scanner_.isAt(Sort::Directive)) {
    directive();
  } else if (isAt(Keyword::StaticAssert)) {
    scanner_.advance();
    scanner_.expect("(");
    if (integerExpression() == 0) scanner_.fail("a static assertion fails");
    if (scanner_.accept(",")) scanner_.advance();
    scanner_.expect(")");
  } else {
    return scanner_.accept(";");
  }
  return true;
}

// Gives whether it ended in a function's body, which is skipped.
bool Parser::declaration() {
  const Specifiers common = specifiers();
  // Headers from before C99 define `bool`, which is a keyword here.
  const bool defines_boolean = common.storage == Keyword::Typedef && common.type->kind == Kind::Boolean;
  if ((common.has_tag || defines_boolean) && (scanner_.isAt(";") || scanner_.isAt(Sort::End))) return false;
  do {
    const Declarator named = declarator(common, Naming::Required);
    declareName(common, named);
    if (named.type->kind == Kind::Function && scanner_.isAt("{")) {
      scanner_.skipBrackets("{", "}");
      return true;
    }
  } while (scanner_.accept(","));
  return false;
}

void Parser::declareName(const Specifiers& specifiers, const Declarator& declarator) {
  if (specifiers.storage == Keyword::Typedef)
    return addSymbol(declarator.name, {Symbol::Role::TypeName, withAlignment(declarator)});
  const bool is_static = specifiers.storage == Keyword::Static && declarator.type->kind != Kind::Function;
  if (is_static || scanner_.isAt("="))
    return addSymbol(declarator.name, {Symbol::Role::Constant, declarator.type, staticValue(declarator)});
  addSymbol(declarator.name, {Symbol::Role::External, declarator.type, 0, declarator.attributes.link_name});
}

// The first declaration of a name holds, so that modules may each declare what they use.
void Parser::addSymbol(String* name, const Symbol& symbol) {
  if (registry_.findSymbol(name) != nullptr) return;
  Registry::put(state_, registry_.symbols, Value::ofObject(name),
                pointerValue(new (types_.allocate(state_, sizeof symbol)) Symbol(symbol)));
}

// Long strings are not interned, so the registry may be keeping an equal one.
String* Parser::keep(String* text) {
  const Value key = Value::ofObject(text);
  Value kept = rawGet(registry_.anchors, key);
  if (!kept.isString()) Registry::put(state_, registry_.anchors, key, kept = key);
  return kept.string;
}

String* Parser::takeName() {
  if (!scanner_.isAt(Sort::Name)) scanner_.failExpecting("a name");
  String* name = keep(token().string);
  scanner_.advance();
  return name;
}

// The preprocessor leaves only line numbers and pragmas.
void Parser::directive() {
  const std::string_view word = scanner_.text();
  if (word.empty() || word == "line") return scanner_.skipLine();
  if (word != "pragma")
    scanner_.fail("there is no preprocessor for '#%.*s'", static_cast<int>(std::min<size_t>(word.size(), 60)),
                  word.data());
  scanner_.advance();
  scanner_.text() == "pack" ? pragmaPack() : scanner_.skipLine();
}

void Parser::pragmaPack() {
  scanner_.advance();
  scanner_.expect("(");
  const bool pushes = scanner_.text() == "push";
  const bool pops = scanner_.text() == "pop";
  if (pushes && ++pack_depth_ == std::size(pack_limits_)) scanner_.fail("#pragma pack is pushed too often");
  if (pushes) pack_limits_[pack_depth_] = pack_limits_[pack_depth_ - 1];
  if (pops && pack_depth_ != 0) --pack_depth_;
  if (pushes || pops) scanner_.advance();
  if (!(pushes || pops) || scanner_.accept(",")) {
    const int64_t limit = scanner_.isAt(")") ? 0 : integerExpression();
    if (limit < 0 || limit > 16 || std::popcount(static_cast<uint64_t>(limit)) > 1)
      scanner_.fail("#pragma pack takes 1, 2, 4, 8 or 16");
    pack_limits_[pack_depth_] = static_cast<uint8_t>(limit);
  }
  scanner_.expect(")");
}

}  // namespace limb::vm::ffi
