// What hosts and scripts control and ask of a state, whether or not this machine has a back end: the options, the
// limits that they set, and the statistics. Options come from the host, the environment or a script.
#pragma once

#include "jit/tools/options.h"
#include "jit/tools/statistics.h"
#include "vm/exec/compiler.h"

namespace limb::jit {

class Controls : public vm::Compiler {
 public:
  const char* setOption(std::string_view option, Asker asker) final;
  const char* statistic(int index, uint64_t* value) final;
  void report() override;

  const Statistics& statistics();

 protected:
  explicit Controls(vm::Global* global) : global_(global) {}
  ~Controls() = default;

  vm::Global* global() const { return global_; }
  const Options& options() const { return options_; }
  Statistics& counts() { return statistics_; }

  void applyEnvironment();

 private:
  // Starts what a request asks of the compiler. Gives null, or what is wrong.
  virtual const char* start(const Request& request) = 0;
  // The options have changed.
  virtual void adopt(const Options& before) = 0;

  const char* refusalOf(const Request& request, Asker asker) const;

  vm::Global* global_;
  Options options_;
  Statistics statistics_;
  bool is_reported_ = false;
};

}  // namespace limb::jit
