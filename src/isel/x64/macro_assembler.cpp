// See macro_assembler.h. Its dozen forms are encoded here, several times as fast as a general assembler can.
#include "isel/common/macro_assembler.h"

#include <cstring>
#include <utility>

#include "isel/x64/stubs.h"

namespace limb::isel {
namespace {

using Kind = Place::Kind;

constexpr size_t kMostBytesAtOnce = 32;
constexpr uint32_t kTwoByteOpcode = 0x0f00;
constexpr int kCompare = 7;

// By MacroAssembler::Operation: the number that the encoding gives it within its group.
constexpr int kCodes[] = {0, 5, 4, 1, 6, 0, 4, 5, 7};

// By dag::Condition, for integers.
constexpr Flag kFlags[] = {Flag::Equal,        Flag::NotEqual, Flag::Less,       Flag::LessEqual, Flag::Greater,
                           Flag::GreaterEqual, Flag::Below,    Flag::BelowEqual, Flag::Above,     Flag::AboveEqual};

constexpr bool isInt8(int64_t number) { return number == static_cast<int8_t>(number); }

// The forms for one byte come just before the others.
constexpr uint32_t forSize(uint32_t opcode, int size) { return size == 1 ? opcode - 1 : opcode; }

}  // namespace

MacroAssembler::Section MacroAssembler::switchTo(Section section) {
  return static_cast<Section>(std::exchange(out_, buffers_ + static_cast<int>(section)) - buffers_);
}

MacroAssembler::Label MacroAssembler::newLabel() {
  labels_.emplace_back();
  return static_cast<Label>(labels_.size() - 1);
}

void MacroAssembler::bind(Label label) { labels_[static_cast<uint32_t>(label)] = here(); }

inline void MacroAssembler::makeRoom() {
  const size_t used = offset();
  if (out_->bytes.size() - used >= kMostBytesAtOnce) [[likely]]
    return;
  out_->bytes.resize(2 * used + 1024);
  out_->end = out_->bytes.data() + used;
}

inline void MacroAssembler::putNumber(int64_t number, int size) {
  std::memcpy(out_->end, &number, sizeof number);
  out_->end += size;
}

inline void MacroAssembler::putDistance(int64_t target, bool is_label, int rest) {
  references_.push_back({here(), static_cast<uint8_t>(rest), is_label, target});
  out_->end += sizeof(int32_t);
}

// `field` is a register or a part of the opcode. A number of `number_size` bytes is to follow.
void MacroAssembler::encode(uint32_t opcode, int size, int field, Place other, int number_size) {
  makeRoom();
  const int base = other.kind == Kind::Absolute ? 0 : other.reg;
  const int extension = (size == 8 ? 8 : 0) | (field >> 3) << 2 | base >> 3;
  // Without a prefix, the low bytes of these registers would be read as the second bytes of others.
  const bool names_low_byte =
      size == 1 && ((number_size == 0 && field >= kRsp) || (other.kind == Kind::Register && base >= kRsp));
  if (extension != 0 || names_low_byte) put(0x40 | extension);
  if (opcode >= kTwoByteOpcode) put(0x0f);
  put(static_cast<uint8_t>(opcode));
  const int middle = (field & 7) << 3;
  if (other.kind == Kind::Register) return put(0xc0 | middle | (base & 7));
  if (other.kind == Kind::Absolute) {
    put(middle | 5);
    return putDistance(other.number, false, number_size);
  }
  const int offset_size = other.number == 0 && (base & 7) != kRbp ? 0 : isInt8(other.number) ? 1 : 4;
  put((offset_size == 4 ? 0x80 : offset_size << 6) | middle | (base & 7));
  if ((base & 7) == kRsp) put(0x24);
  putNumber(other.number, offset_size);
}

void MacroAssembler::move(Place to, Place from) {
  if (to.kind != Kind::Register && from.kind == Kind::Register)
    return encode(forSize(0x89, to.size), to.size, from.reg, to);
  if (from.kind != Kind::Number) {
    if (from.size == 1) return encode(kTwoByteOpcode | 0xb6, from.kind == Kind::Register ? 1 : 4, to.reg, from);
    if (to != from) encode(0x8b, from.size, to.reg, from);
  } else if (to.kind != Kind::Register || (from.number < 0 && isInt32(from.number))) {
    const int number_size = to.size == 1 ? 1 : 4;
    encode(forSize(0xc7, to.size), to.size, 0, to, number_size);
    putNumber(from.number, number_size);
  } else {
    const bool is_long = from.number != static_cast<uint32_t>(from.number);
    makeRoom();
    if (is_long || to.reg >= kR8) put(0x40 | (is_long ? 8 : 0) | to.reg >> 3);
    put(0xb8 | (to.reg & 7));
    putNumber(from.number, is_long ? 8 : 4);
  }
}

void MacroAssembler::moveAddress(Place to, Place memory) { encode(0x8d, 8, to.reg, memory); }

void MacroAssembler::encodeArithmetic(int code, Place to, Place from) {
  if (from.kind == Kind::Register) return encode(forSize(code << 3 | 1, to.size), to.size, from.reg, to);
  if (from.kind != Kind::Number) return encode(forSize(code << 3 | 3, to.size), to.size, to.reg, from);
  const int number_size = to.size == 1 || isInt8(from.number) ? 1 : 4;
  encode(to.size == 1 ? 0x80 : number_size == 1 ? 0x83 : 0x81, to.size, code, to, number_size);
  putNumber(from.number, number_size);
}

void MacroAssembler::apply(Operation operation, Place to, Place from) {
  const int code = kCodes[static_cast<int>(operation)];
  if (operation < Operation::Multiply) return encodeArithmetic(code, to, from);
  if (operation > Operation::Multiply) {
    encode(0xc1, to.size, code, to, 1);
    putNumber(from.number, 1);
  } else if (from.kind == Kind::Number) {
    encode(0x69, to.size, to.reg, to, 4);
    putNumber(from.number, 4);
  } else {
    encode(kTwoByteOpcode | 0xaf, to.size, to.reg, from);
  }
}

void MacroAssembler::branchOnFlag(Flag flag, Label label) {
  makeRoom();
  if (flag != Flag::Always) put(0x0f);
  put(flag == Flag::Always ? 0xe9 : 0x80 | static_cast<int>(flag));
  putDistance(static_cast<int64_t>(label), true);
}

void MacroAssembler::jump(Label label) { branchOnFlag(Flag::Always, label); }

void MacroAssembler::jump(Place target) {
  if (target.kind != Kind::Number) return encode(0xff, 4, 4, target);
  makeRoom();
  put(0xe9);
  putDistance(target.number, false);
}

void MacroAssembler::branch(dag::Condition condition, Place left, Place right, Label label) {
  if (left.kind == Kind::Register && right == Place::constant(int64_t{0})) {
    encode(forSize(0x85, left.size), left.size, left.reg, left);
  } else {
    encodeArithmetic(kCompare, left, right);
  }
  branchOnFlag(kFlags[static_cast<int>(condition)], label);
}

void MacroAssembler::branchOnBits(Place value, int32_t mask, bool wants_any, Label label) {
  const int number_size = value.size == 1 ? 1 : 4;
  encode(forSize(0xf7, value.size), value.size, 0, value, number_size);
  putNumber(mask, number_size);
  branchOnFlag(wants_any ? Flag::NotEqual : Flag::Equal, label);
}

void MacroAssembler::countDown(Place counter, bool wants_positive, Label label) {
  apply(Operation::Subtract, counter, Place::constant(1));
  branchOnFlag(wants_positive ? Flag::Greater : Flag::LessEqual, label);
}

// The push and the pop align the stack.
void MacroAssembler::callFunction(const void* function) {
  const auto address = reinterpret_cast<int64_t>(function);
  const bool is_near = isInReach(address_, address);
  if (!is_near) move(Place::of(kR11), Place::constant(address));
  makeRoom();
  put(0x50 | kRax);
  if (is_near) {
    put(0xe8);
    putDistance(address, false);
  } else {
    encode(0xff, 4, 2, Place::of(kR11));
  }
  put(0x58 | kRcx);
}

void MacroAssembler::callCode(Place target) {
  static_assert(kReturnPadding == 8);
  makeRoom();
  put(0x50 | kRax);
  encode(0xff, 4, 2, target);
}

void MacroAssembler::returnFromCode() {
  makeRoom();
  put(0xc2);
  putNumber(kReturnPadding, 2);
}

std::span<const uint8_t> MacroAssembler::finish() {
  auto& [hot, cold] = buffers_;
  cold_start_ = static_cast<uint32_t>(hot.end - hot.bytes.data());
  hot.bytes.resize(cold_start_);
  hot.bytes.insert(hot.bytes.end(), cold.bytes.data(), cold.end);
  const auto final = [this](Position place) { return place.offset + (place.is_cold != 0 ? cold_start_ : 0); };
  for (const Reference& reference : references_) {
    const uint32_t end = final(reference.place) + sizeof(int32_t);
    const void* target = reference.is_label ? address_ + final(labels_[reference.target])
                                            : reinterpret_cast<const void*>(reference.target);
    writeDisplacement(hot.bytes.data() + end, address_ + end + reference.rest, target);
  }
  return hot.bytes;
}

}  // namespace limb::isel
