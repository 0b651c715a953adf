#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "command.h"
#include "core/converter.h"
#include "output.h"
#include "randlearn/error.h"

namespace {

// The Python package's command answers this itself.
void export_command(randlearn::cli::Arguments& /*arguments*/) {
  throw randlearn::UsageError(
      "only the Python package's randlearn command exports; run pip install 'randlearn[onnx]' and "
      "use that command");
}

}  // namespace

int main(int argc, char** argv) {
  using namespace randlearn::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an ordinary write error
  std::signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the command quietly, whoever started it
  if (const char* command = std::getenv("RANDLEARN_CONVERTER")) randlearn::Converter::use(command);
  const std::vector<Command> commands = {
      {"fit", fit_command, "Train a model on tables of any size, on sequences or on trees."},
      {"predict", predict_command, "Write a model's prediction for each row."},
      {"evaluate", evaluate_command, "Measure a model's error on a table with targets."},
      {"inspect", inspect_command, "Describe a model, or show how a table is read."},
      {"export", export_command, "Write a model as ONNX. Needs the Python package's extra onnx."},
      {"tradeoff", tradeoff_command,
       "Find which model gives the best accuracy soonest, as an HTML page."},
      {"forecast", forecast_command, "Continue a time series, with intervals and a backtest."},
      {"project", project_command, "Map a table to fewer columns, and report the distortion."},
      {"plan", plan_command, "Settle a model, so that shards can be fitted apart and merged."},
      {"merge", merge_command, "Make one model of the parts that were fitted from one plan."},
      {"generate", generate_command, "Write a synthetic table or series, with the target last."},
      {"info", info_command, "Show the version, SIMD target, BLAS kernel, threads and devices."}};
  try {
    dispatch(commands, argc, argv);
    return 0;
  } catch (const randlearn::UsageError& error) {
    complain("error", error.what());
    return 2;
  } catch (const randlearn::FinishEarly&) {
    return std::raise(SIGINT);  // a Ctrl-C that came outside a search
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory\n", stderr);
    return 1;
  } catch (const std::exception& error) {
    complain("error", error.what());
    return 1;
  }
}
