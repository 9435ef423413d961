#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "repjudge/observer.h"
#include "repjudge/option.h"
#include "repjudge/summary.h"

namespace repjudge {

// One use of a verb: a front fills the options' targets, then runs it.
struct Call {
  OptionList options;
  std::function<Summary(Observer&)> run;
};

struct Verb {
  std::string name;
  std::string help;
  std::function<Call()> new_call;
};

const std::vector<Verb>& verbs();

// `Options` is a struct of defaults with `void declare(OptionList&)`.
template <class Options>
Verb make_verb(std::string name, std::string help, Summary (*run)(const Options&, Observer&)) {
  return {std::move(name), std::move(help), [run] {
            auto options = std::make_shared<Options>();
            Call call{.run = [run, options](Observer& observer) { return run(*options, observer); }};
            options->declare(call.options);
            return call;
          }};
}

}  // namespace repjudge
