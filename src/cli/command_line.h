// The `limb` command's arguments, split into options and a script before anything runs.
#pragma once

namespace limb::cli {

struct Option {
  char letter;        // 'e', 'l', 'W' and so on, or '-' for a long option
  const char* value;  // of -e and -l; the whole text of a long option
};

struct CommandLine {
  int count;
  char** words;
  int script = 0;                  // the index of the script's name, or 0
  const char* bad_word = nullptr;  // an unknown option, or one that lacks its value
  bool lacks_value = false;
  bool is_interactive = false;
  bool shows_version = false;
  bool shows_help = false;
  bool ignores_environment = false;
  bool has_statement = false;
  bool is_like_luajit = false;

  CommandLine(int word_count, char** all_words);

  const char* program() const;
  bool readsScriptFromInput() const;
  // Reads the option at `index` and moves past it. False at the script, the end, or a bad word. Start at 1.
  bool nextOption(int& index, Option& option);
};

// Whether a long option is the command's, and not the library's.
bool isOwnOption(const char* option);

// The options, one a line.
const char* optionSummary();

}  // namespace limb::cli
