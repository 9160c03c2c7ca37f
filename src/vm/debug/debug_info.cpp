// Lines, chunk names and local variables.
#include "vm/debug/debug_info.h"

#include <algorithm>

#include "lua.h"
#include "vm/bytecode/loop_layout.h"
#include "vm/bytecode/opcodes.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

char* append(char* end, std::string_view text) { return end + text.copy(end, text.size()); }

bool isLoopHead(const Prototype* prototype, int pc) {
  for (int index = pc; index < prototype->code.size; ++index) {
    const Bytecode word{prototype->code[index]};
    const Opcode opcode = word.opcode();
    if (opcode == Opcode::Jmp && index + 1 + word.sj() == pc) return true;
    if ((opcode == Opcode::ForLoop || opcode == Opcode::TForLoop) && index + 1 - word.bx() == pc) return true;
  }
  return false;
}

}  // namespace

int lineAt(const Prototype* prototype, int pc) {
  if (prototype->line_deltas.size == 0) return -1;
  const Block<AbsoluteLine>& anchors = prototype->absolute_lines;
  AbsoluteLine position{-1, prototype->first_line};
  if (anchors.size != 0 && anchors[0].pc <= pc) {
    const auto is_before = [pc](const AbsoluteLine& anchor) { return anchor.pc <= pc; };
    position = std::partition_point(anchors.begin(), anchors.end(), is_before)[-1];
  }
  while (position.pc < pc) position.line += prototype->line_deltas[++position.pc];
  return position.line;
}

void formatChunkName(std::string_view source, char* buffer) {
  constexpr size_t kRoom = LUA_IDSIZE - 1;
  constexpr std::string_view kCut = "...";
  constexpr std::string_view kOpen = "[string \"";
  constexpr std::string_view kClose = "\"]";
  char* end = buffer;
  if (source.starts_with('=') || (source.starts_with('@') && source.size() <= LUA_IDSIZE)) {
    end = append(end, source.substr(1, kRoom));
  } else if (source.starts_with('@')) {  // the end of a path tells the most
    end = append(append(end, kCut), source.substr(source.size() - (kRoom - kCut.size())));
  } else {
    constexpr size_t kTextRoom = kRoom - kOpen.size() - kCut.size() - kClose.size();
    const std::string_view shown = source.substr(0, std::min(source.find('\n'), kTextRoom));
    end = append(append(end, kOpen), shown);
    if (shown.size() < source.size() || shown.size() == kTextRoom) end = append(end, kCut);
    end = append(end, kClose);
  }
  *end = '\0';
}

const char* localName(const Prototype* prototype, int register_index, int pc) {
  for (const LocalVariable& local : prototype->locals) {
    if (local.start_pc > pc) break;
    if (pc < local.end_pc && register_index-- == 0) return local.name != nullptr ? local.name->data() : nullptr;
  }
  return nullptr;
}

int loopHolding(const Prototype* prototype, int register_index, int pc) {
  for (int index = pc - 1; index >= 0; --index) {
    const Bytecode word{prototype->code[index]};
    if (word.opcode() != Opcode::ForPrep && word.opcode() != Opcode::TForPrep) continue;
    const int last = index + word.bx() + (word.opcode() == Opcode::ForPrep ? 1 : 2);
    const int size = word.opcode() == Opcode::ForPrep ? kForVariable + 1 : kGenericLoopState;
    if (pc <= last && register_index >= word.a() && register_index < word.a() + size) return index;
  }
  return -1;
}

int liveRegisters(const Prototype* prototype, int pc) {
  if (pc == (prototype->is_vararg ? 1 : 0))
    return prototype->parameter_count + (kLanguage.has_vararg_parameter ? pc : 0);
  const Bytecode word{prototype->code[pc]};
  if (word.opcode() == Opcode::ForLoop) return word.a() + kNumericLoopState;
  if (prototype->line_deltas.size == 0 || word.opcode() == Opcode::TForCall || !isLoopHead(prototype, pc)) {
    return prototype->frame_size;
  }
  const auto is_active = [pc](const LocalVariable& local) { return local.start_pc <= pc && pc < local.end_pc; };
  return static_cast<int>(std::count_if(prototype->locals.begin(), prototype->locals.end(), is_active));
}

}  // namespace limb::vm
