// Recognizes Lua's short options and the form of Limb's long ones, whose meanings the library knows.
#include "cli/command_line.h"

#include <cctype>
#include <cstring>

namespace limb::cli {

constexpr const char* kLikeLuajit = "--compat=luajit";

bool isOwnOption(const char* option) {
  return std::strcmp(option, "--version") == 0 || std::strcmp(option, kLikeLuajit) == 0;
}

CommandLine::CommandLine(int word_count, char** all_words) : count(word_count), words(all_words) {
  int index = 1;
  for (Option option; nextOption(index, option);) {
    const bool is_long = option.letter == '-';
    is_interactive |= option.letter == 'i';
    shows_version |=
        option.letter == 'i' || option.letter == 'v' || (is_long && std::strcmp(option.value, "--version") == 0);
    shows_help |= is_long && std::strcmp(option.value, "--help") == 0;
    is_like_luajit |= is_long && std::strcmp(option.value, kLikeLuajit) == 0;
    ignores_environment |= option.letter == 'E';
    has_statement |= option.letter == 'e';
  }
  if (index < count && std::strcmp(words[index], "--") == 0) ++index;
  if (index < count) script = index;
}

const char* CommandLine::program() const { return count > 0 && words[0][0] != '\0' ? words[0] : "limb"; }

bool CommandLine::readsScriptFromInput() const {
  return std::strcmp(words[script], "-") == 0 && std::strcmp(words[script - 1], "--") != 0;
}

bool CommandLine::nextOption(int& index, Option& option) {
  if (index >= count) return false;
  const char* word = words[index];
  if (word[0] != '-' || word[1] == '\0' || std::strcmp(word, "--") == 0) return false;
  option = {word[1], word};
  bool is_valid = false;
  if (option.letter == '-') {
    is_valid = std::isalpha(static_cast<unsigned char>(word[2])) != 0;
  } else if (option.letter == 'e' || option.letter == 'l') {
    const bool is_attached = word[2] != '\0';
    is_valid = is_attached || (index + 1 < count && words[index + 1][0] != '-');
    lacks_value = !is_valid;
    if (is_valid) option.value = is_attached ? word + 2 : words[++index];
  } else {
    is_valid = std::strchr("ivEW", option.letter) != nullptr && word[2] == '\0';
  }
  if (is_valid) {
    ++index;
  } else {
    bad_word = word;
  }
  return is_valid;
}

const char* optionSummary() {
  return "  -e code            run the code\n"
         "  -l [name=]module   require the module and keep it in a global\n"
         "  -i                 open the prompt after the script\n"
         "  -v, --version      print the version\n"
         "  -E                 ignore LUA_INIT, LUA_PATH and LUA_CPATH\n"
         "  -W                 print warnings\n"
         "  --compat=luajit    add LuaJIT's modules and literals, and Lua 5.1's functions\n"
         "  --jit=on|off       compile hot code, or nothing; for tests, eager or baseline\n"
         "  --cpu=v1|v2|v3|v4  the highest x86-64 level to use\n"
         "  --stats[=json]     print the compiler's statistics at exit\n"
         "  --dump=STAGES      print each trace at these stages: trace,dag,legal,asm; or functions\n"
         "  --profile[=FILE]   print where the time goes; write a flame graph to FILE.svg, or folded stacks to FILE\n"
         "  --perf-map         name compiled code for Linux perf\n"
         "  --max-memory=SIZE  limit the script's memory, as in 64M\n"
         "  --timeout=SECONDS  stop the script after this long, as in 2.5\n"
         "  --help             print this text\n"
         "  --                 end the options\n"
         "  -                  end the options and run standard input\n";
}

}  // namespace limb::cli
