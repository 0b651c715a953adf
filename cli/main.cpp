#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "command.h"
#include "output.h"
#include "randlearn/error.h"

int main(int argc, char** argv) {
  using namespace randlearn::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an ordinary write error
  std::signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the command quietly, whoever started it
  try {
    dispatch({fit_command(), predict_command(), evaluate_command(), inspect_command(),
              tradeoff_command(), forecast_command(), project_command(), plan_command(),
              merge_command(), generate_command(), info_command()},
             argc, argv);
    return 0;
  } catch (const randlearn::UsageError& error) {
    complain("error", error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory\n", stderr);
    return 1;
  } catch (const std::exception& error) {
    complain("error", error.what());
    return 1;
  }
}
