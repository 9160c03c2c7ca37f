// See layout.h. Positions are counted in bits.
#include "vm/ffi/types/layout.h"

#include <algorithm>

namespace limb::vm::ffi {
namespace {

constexpr uint32_t kLargestUnit = 8;

uint64_t roundUp(uint64_t bits, uint32_t alignment) {
  const uint64_t unit = uint64_t{alignment} * 8;
  return (bits + unit - 1) / unit * unit;
}

class Layout {
 public:
  Layout(bool is_union, Packing whole, uint32_t pragma_limit)
      : is_union_(is_union),
        is_packed_(whole.is_packed),
        pragma_limit_(pragma_limit),
        alignment_(std::max(whole.alignment, 1U)) {}

  uint32_t alignment() const { return alignment_; }
  uint64_t size() const { return roundUp(end_, alignment_) / 8; }

  void add(Member& member, Packing packing) {
    packing.is_packed |= is_packed_;
    const bool is_bit_field = member.role == Member::Role::BitField;
    const uint64_t next = is_union_ ? 0 : end_;
    const uint64_t start = is_bit_field ? placeBitField(member, packing, next) : placeField(member.type, packing, next);
    member.offset = static_cast<uint32_t>(start / 8);
    member.bit_offset = start % 8;
    const uint64_t size = member.type->hasFixedSize() ? member.type->size : 0;
    end_ = std::max(end_, start + (is_bit_field ? member.bit_count : size * 8));
  }

 private:
  uint32_t limited(uint32_t alignment) const {
    return pragma_limit_ != 0 ? std::min(alignment, pragma_limit_) : alignment;
  }

  uint64_t placeField(const Type* type, Packing packing, uint64_t next) {
    const uint32_t alignment = limited(std::max(packing.is_packed ? 1 : type->alignment, packing.alignment));
    alignment_ = std::max(alignment_, alignment);
    return roundUp(next, alignment);
  }

  // Unless it is packed, a bit-field lies within one aligned value of its type. Only one with a name aligns the whole.
  uint64_t placeBitField(const Member& member, Packing packing, uint64_t next) {
    const Type* type = member.type;
    if (member.bit_count == 0) return roundUp(next, std::max(type->alignment, packing.alignment));
    if (packing.alignment != 0) next = roundUp(next, limited(packing.alignment));
    const bool straddles = next % (type->alignment * 8) + member.bit_count > uint64_t{type->size} * 8;
    if (straddles && !packing.is_packed && pragma_limit_ == 0) next = roundUp(next, type->alignment);
    const uint32_t own = packing.is_packed && pragma_limit_ == 0 ? 1 : type->alignment;
    if (member.name != nullptr) alignment_ = std::max(alignment_, limited(std::max(own, packing.alignment)));
    return next;
  }

  bool is_union_;
  bool is_packed_;
  uint32_t pragma_limit_;
  uint32_t alignment_;
  uint64_t end_ = 0;
};

uint32_t endOf(const Member& bit_field) {
  return bit_field.offset + (bit_field.bit_offset + bit_field.bit_count + 7) / 8;
}

// Adjacent bit-fields are one place in memory to C too. Treating them so lets the compiler see that a store to one and
// a load of the next are the same access.
void shareUnits(std::span<DeclaredMember> members) {
  const auto has_bits = [](const DeclaredMember& declared) { return declared.member.bit_count != 0; };
  for (auto first = members.begin(); (first = std::find_if(first, members.end(), has_bits)) != members.end();) {
    const uint32_t start = first->member.offset;
    uint32_t end = endOf(first->member);
    auto last = first + 1;
    for (; last != members.end() && has_bits(*last) && endOf(last->member) - start <= kLargestUnit; ++last)
      end = std::max(end, endOf(last->member));
    for (; first != last; ++first) {
      Member& member = first->member;
      member.bit_offset += (member.offset - start) * 8;
      member.offset = start;
      member.unit_size = end - start;
    }
  }
}

}  // namespace

bool layOut(Type& record, std::span<DeclaredMember> members, Packing whole, uint32_t pragma_limit) {
  Layout layout(record.is_union, whole, pragma_limit);
  for (auto& [member, packing] : members) {
    if (member.role == Member::Role::Constant) continue;
    layout.add(member, packing);
    if (member.type->extent == Extent::Variable) record.extent = Extent::Variable;
  }
  shareUnits(members);
  record.size = static_cast<uint32_t>(layout.size());
  record.alignment = layout.alignment();
  return layout.size() <= kMaxSize;
}

}  // namespace limb::vm::ffi
