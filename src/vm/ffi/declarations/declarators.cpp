// Declarators, such as `*(*name)[3]`.
//
// One is read from its name outwards, so its steps are listed in that order. They are then applied from the last to the
// first, starting with the type of the specifiers.
#include "vm/ffi/declarations/parser.h"

namespace limb::vm::ffi {
namespace {

using Sort = Token::Sort;

constexpr uint32_t kMaxParameters = 250;  // a Lua function can pass no more

}  // namespace

Parser::Declarator Parser::declarator(const Specifiers& specifiers, Naming naming) {
  const uint32_t first_parameter = stacks_.parameters.size;
  Declarator result{naming, specifiers.attributes, stacks_.derivations.size};
  derivations(result);
  acceptAttributes(result.attributes);
  result.type = resized(specifiers.type, result.attributes);
  while (stacks_.derivations.size > result.first_derivation) {
    result.type = derive(result.type, stacks_.derivations.data[--stacks_.derivations.size]);
    if (result.type->depth > kMaxDepth) scanner_.fail("a type is nested more than %d deep", kMaxDepth);
  }
  stacks_.parameters.size = first_parameter;
  return result;
}

Type* Parser::withAlignment(const Declarator& declarator) {
  const uint32_t alignment = declarator.attributes.packing.alignment;
  return alignment != 0 ? types_.aligned(state_, declarator.type, alignment) : declarator.type;
}

Type* Parser::typeName() { return withAlignment(declarator(specifiers(), Naming::Forbidden)); }

void Parser::derivations(Declarator& declarator) {
  enterLevel();
  acceptAttributes(declarator.attributes);
  if (scanner_.isAt("*") || scanner_.isAt("&")) {
    pointerDerivations(declarator, scanner_.isAt("*") ? Kind::Pointer : Kind::Reference);
  } else {
    directDerivations(declarator);
  }
  --depth_;
}

void Parser::pointerDerivations(Declarator& declarator, Kind kind) {
  scanner_.advance();
  Derivation step{.kind = kind, .count = sizeof(void*)};
  while (acceptQualifier(step.qualifiers, declarator.attributes) || isAt(Keyword::Pointer32)) {
    if (!isAt(Keyword::Pointer32)) continue;
    step.count = sizeof(uint32_t);
    scanner_.advance();
  }
  derivations(declarator);
  append(state_, &stacks_.derivations, step);
}

// Where there need be no name, a parenthesis that a type follows opens a list of parameters.
void Parser::directDerivations(Declarator& declarator) {
  if (scanner_.accept("(")) {
    acceptAttributes(declarator.attributes);
    if (declarator.naming != Naming::Required && (startsType() || scanner_.isAt(")") || scanner_.isAt("..."))) {
      append(state_, &stacks_.derivations, parameterList());
    } else {
      derivations(declarator);
      scanner_.expect(")");
    }
  } else if (declarator.naming == Naming::Required) {
    declarator.name = takeName();
  } else if (declarator.naming == Naming::Parameter && scanner_.isAt(Sort::Name)) {
    scanner_.advance();
  }
  while (scanner_.isAt("[") || scanner_.isAt("(")) {
    if (stacks_.derivations.size - declarator.first_derivation > kMaxDepth)
      scanner_.fail("a type is nested more than %d deep", kMaxDepth);
    append(state_, &stacks_.derivations, scanner_.accept("(") ? parameterList() : arraySuffix(declarator));
  }
}

// A parameter that is an array is a pointer, so its size may be anything, such as another parameter.
Derivation Parser::arraySuffix(const Declarator& declarator) {
  Derivation step{.kind = Kind::Array, .extent = Extent::Unsized};
  if (declarator.naming == Naming::Parameter && stacks_.derivations.size == declarator.first_derivation) {
    scanner_.skipBrackets("[", "]");
    return step;
  }
  scanner_.advance();
  if (scanner_.accept("?")) {
    step.extent = Extent::Variable;
  } else if (!scanner_.isAt("]")) {
    const int64_t count = integerExpression();
    if (count < 0 || count > kMaxSize)
      scanner_.fail("an array cannot have %lld elements", static_cast<long long>(count));
    step = {.kind = Kind::Array, .count = static_cast<uint32_t>(count)};
  }
  scanner_.expect("]");
  return step;
}

// After the opening parenthesis.
Derivation Parser::parameterList() {
  Derivation step{.kind = Kind::Function, .first_parameter = stacks_.parameters.size};
  for (bool has_more = !scanner_.isAt(")"); has_more && !(step.is_variadic = scanner_.accept("..."));
       has_more = scanner_.accept(",")) {
    Type* type = declarator(specifiers(), Naming::Parameter).type;
    if (type->kind == Kind::Void && step.count == 0 && scanner_.isAt(")")) break;
    if (type->kind == Kind::Void) scanner_.fail("a parameter cannot be void");
    if (++step.count > kMaxParameters) scanner_.fail("a function has more than %u parameters", kMaxParameters);
    if (type->kind == Kind::Array) type = types_.pointerTo(state_, type->element);
    if (type->kind == Kind::Function) type = types_.pointerTo(state_, type);
    append(state_, &stacks_.parameters, type->bare);
  }
  scanner_.expect(")");
  return step;
}

Type* Parser::deriveArray(Type* element, const Derivation& step) {
  if (!element->hasFixedSize() || element->kind == Kind::Reference)
    scanner_.fail("there can be no array of '%s'", nameOf(element).text);
  if (int64_t{step.count} * element->size > kMaxSize)
    scanner_.fail("an array is larger than %lld bytes", static_cast<long long>(kMaxSize));
  return types_.arrayOf(state_, element, step.extent, step.count);
}

Type* Parser::derive(Type* type, const Derivation& step) {
  if (step.kind == Kind::Array) return deriveArray(type, step);
  if (step.kind == Kind::Function) {
    if (type->kind == Kind::Array || type->kind == Kind::Function)
      scanner_.fail("a function cannot return '%s'", nameOf(type).text);
    return types_.intern(state_, {.kind = Kind::Function,
                                  .element = type->bare,
                                  .is_variadic = step.is_variadic,
                                  .parameters = {stacks_.parameters.data + step.first_parameter, step.count}});
  }
  if (type->kind == Kind::Reference) scanner_.fail("nothing can point to a reference");
  if (step.kind == Kind::Reference) return types_.referenceTo(state_, type);
  return types_.qualified(state_, types_.pointerTo(state_, type, step.count), step.qualifiers);
}

}  // namespace limb::vm::ffi
