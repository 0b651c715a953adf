#include <CLI/CLI.hpp>
#include <map>

#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "data/files/reader.h"
#include "randlearn/info.h"
#include "report/summaries.h"

namespace randlearn::cli {
namespace {

// Thrown once the help or the version is printed.
struct Answered {};

// Breaks the text between words, to fit beside the flags.
std::string wrapped(std::string_view text) {
  constexpr std::size_t kWidth = 66;
  std::string lines;
  std::size_t column = 0;
  for (const std::string_view word : split(text, " ")) {
    if (column > 0 && column + 1 + word.size() > kWidth) column = 0;
    if (!lines.empty()) lines += column == 0 ? '\n' : ' ';
    lines += word;
    column += word.size() + 1;
  }
  return lines;
}

// A file of numbers without a header.
Matrix read_matrix(const std::string& path) {
  ReadPlan plan{{.delimiter = ',', .decimal = '.', .header = false, .skip = 0, .all_rows = true}};
  plan.others = Wanted::numbers;
  ReadReport report;
  const Table table = read_planned(path, plan, report);
  Matrix matrix(table.rows(), table.cols());
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index col = 0; col < table.cols(); ++col) {
      matrix(row, col) = table[col].number(row);
      if (table[col].is_missing(row))
        fail<DataError>("{}: the value is missing", table.place(row, col));
    }
  }
  return matrix;
}

struct SettingHelp {
  enum { once, repeated, flag } kind;
  const char* text;
};

const SettingHelp& help_of(const std::string& setting) {
  using Help = SettingHelp;
  static const std::map<std::string, Help> helps = {
      {"target",
       {Help::repeated,
        "The column to predict, by name or by position from 1. Repeat it, or give a list, for "
        "several. Required, but for ARFF, LIBSVM, .ts, UCR files and trees."}},
      {"ignore", {Help::repeated, "A column to leave out. Repeatable."}},
      {"sample_weight", {Help::repeated, "The column that holds each row's importance."}},
      {"group",
       {Help::repeated, "For auto, a column whose rows of one value are held out together."}},
      {"exposure",
       {Help::once,
        "For a loss with a log link, the column that holds how long or how much each row was at "
        "risk. A model remembers its name."}},
      {"sequence",
       {Help::once,
        "For a reservoir or convolutions, the column that names each row's sequence. By default "
        "the one called sequence, or the model's own."}},
      {"separate_files",
       {Help::flag, "Take sequences of one name in different files as different ones."}},
      {"wide", {Help::flag, "For convolutions, take each row of a table as one series."}},
      {"missing", {Help::repeated, "One more cell text that means missing. Repeatable."}},
      {"categorical",
       {Help::repeated, "A column to read as categories, as they are spelt. Repeatable."}},
      {"numeric", {Help::repeated, "A column to read as plain numbers. Repeatable."}},
      {"multiply", {Help::repeated, "COLUMN=FACTOR, for numbers in another unit. Repeatable."}},
      {"all_rows", {Help::flag, "Take even totals, units and repeated headers for data."}},
      {"format", {Help::once, "csv (any delimited text), arff, libsvm, npy, ts or ucr."}},
      {"sheet", {Help::once, "Of an Excel workbook, by name or by position from 1."}},
      {"charset", {Help::once, "The text encoding, such as utf-8 or windows-1250."}},
      {"delimiter",
       {Help::once, "The character between cells, or tab, or space for any run of them."}},
      {"decimal", {Help::once, "The decimal mark: point or comma."}},
      {"header", {Help::once, "Whether the first row has names: yes or no."}},
      {"skip", {Help::once, "The number of lines above the table."}},
      {"date_order", {Help::once, "dmy, mdy or ymd."}}};
  return helps.at(setting);
}

[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& argument) {
  std::vector<std::string> known;
  if (!argument.starts_with('-') || argument == "-") {
    if (app.get_parent() != nullptr) fail<UsageError>("unexpected argument {}", quote(argument));
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    fail<UsageError>("unknown command {}; {}", quote(argument), suggest(argument, known));
  }
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_lnames().empty()) known.push_back("--" + option->get_lnames().front());
  }
  const std::string name = argument.substr(0, argument.find('='));
  fail<UsageError>("unknown option {}; {}", quote(name), suggest(name, known));
}

// A misspelt flag is the likelier cause of any other complaint, so it is named first.
void refuse_extras(const CLI::App& app) {
  if (!app.remaining().empty()) refuse_extra(app, app.remaining().front());
  for (const CLI::App* command : app.get_subcommands()) {
    if (!command->remaining().empty()) refuse_extra(*command, command->remaining().front());
  }
}

void parse_all(CLI::App& app, int argc, const char* const* argv) try {
  app.parse(argc, argv);
} catch (const CLI::Success& request) {
  app.exit(request);
  throw Answered();
} catch (const CLI::ParseError& error) {
  refuse_extras(app);
  const auto chosen = app.get_subcommands();
  fail<UsageError>("{}; see randlearn {}--help", error.what(),
                   chosen.empty() ? "" : chosen[0]->get_name() + " ");
}

// The word after --help, or else the method of a command line that has --help.
std::string help_topic(const std::vector<std::string>& words) {
  const auto is_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  const auto help = std::ranges::find_if(words, is_help);
  if (help == words.end()) return {};
  for (const auto flag : {help, std::ranges::find(words, "--method")}) {
    if (words.end() - flag > 1 && !flag[1].starts_with('-')) return flag[1];
  }
  return {};
}

// For programs, such as the one that writes docs/options.md.
[[noreturn]] void list_flags(const CLI::App& command) {
  Report flags = Report::array();
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    std::string help = option->get_description();
    replace_all(help, "\n", " ");
    flags.push_back({{"name", option->get_name(false, true)},
                     {"default", option->get_default_str()},
                     {"group", option->get_group()},
                     {"help", help}});
  }
  write_file("-", Report{{"help", command.get_description()}, {"flags", flags}}.dump() + '\n');
  throw Answered();
}

}  // namespace

void Arguments::required(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, wrapped(help))->type_name("")->required();
}

void Arguments::several(const std::string& name, std::vector<std::string>& values,
                        const std::string& help) {
  app_.add_option(name, values, wrapped(help))->type_name("")->required();
}

void Arguments::optional(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, wrapped(help))->type_name("")->capture_default_str();
}

void Arguments::repeated(const std::string& name, std::vector<std::string>& values,
                         const std::string& help) {
  app_.add_option(name, values, wrapped(help))->type_name("")->allow_extra_args(false);
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, wrapped(help));
}

void Arguments::parsed(const std::string& name, const Take& take, const std::string& help,
                       const std::string& usual) {
  app_.add_option(name)->description(wrapped(help))->each(take)->type_name("")->default_str(usual);
}

void Arguments::option(std::string_view name, Options& options) {
  const auto& all = describe_options();
  const auto info = std::find_if(all.begin(), all.end(),
                                 [&](const OptionInfo& each) { return each.name == name; });
  const KnownOption& spec = option_table()[info - all.begin()];
  const OptionSpec::Also also = spec.also;
  const bool takes_matrix = also == OptionSpec::Also::matrix;
  // A list may come in several flags.
  const bool lists = also == OptionSpec::Also::directions || also == OptionSpec::Also::numbers;
  const auto set = [&options, name = info->name, takes_matrix, lists](std::string text) {
    if (lists && options.is_set(name)) text = to_string(options[name]) + "," + text;
    options.set(name,
                takes_matrix && text.ends_with(".csv") ? OptionValue(read_matrix(text)) : text);
  };
  const MethodKind* method = method_in_help();
  const std::string_view help = method != nullptr ? spec.help : info->help;
  if (also == OptionSpec::Also::flag) {
    app_.add_flag(info->flag)->description(wrapped(help))->each(set);
  } else {
    parsed(
        info->flag, set,
        fmt::format("{} Takes {}{}.", help, info->accepts, takes_matrix ? " as a .csv file" : ""),
        to_string(method != nullptr ? method->default_of(spec) : info->default_value));
  }
  if (method != nullptr) {
    app_.get_option(info->flag)
        ->group(spec.applies_to(method->name) ? "Options of the method " + method->name : "");
  }
  if (lists) app_.get_option(info->flag)->take_all();
}

void Arguments::options(const Methods& methods, Options& options, const Methods& except) {
  for (const KnownOption& spec : option_table()) {
    const bool applies =
        std::any_of(methods.begin(), methods.end(),
                    [&](const std::string& method) { return spec.applies_to(method); });
    if (applies && spec.name != "method" && !contains(except, spec.name))
      option(spec.name, options);
  }
}

void Arguments::method(const Methods& methods, Options& options, const std::string& help) {
  const auto set = [methods, &options](const std::string& text) {
    options.set("method", files::word_of("--method", text, methods));
  };
  parsed("--method", set, help);
}

void Arguments::settings(DataFiles& data, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto [kind, help] = help_of(name);
    const std::string flag = files::flag_of(name);
    CLI::Option* option = kind == SettingHelp::flag ? app_.add_flag(flag) : app_.add_option(flag);
    if (kind == SettingHelp::repeated) option->take_all();
    option->description(wrapped(help))->type_name("");
    option->each(
        [&data, name](const std::string& text) { files::add_setting(data, name, {text}); });
  }
}

void Arguments::reading(DataFiles& data, bool typed) {
  app_.option_defaults()->group("Reading the data (by default, as the file shows)");
  if (typed) settings(data, {"categorical", "numeric"});
  settings(data, {"missing", "multiply", "all_rows", "sheet", "format", "charset", "delimiter",
                  "decimal", "header", "skip", "date_order"});
}

void Arguments::checkpoints(FileJob& job) {
  app_.option_defaults()->group("Checkpoints (of large files)");
  flag("--resume", job.resume, "Go on from the checkpoint, if there is one.");
  optional("--checkpoint", job.checkpoint,
           "Its file. By default that of -o, with .checkpoint added.");
  number("--checkpoint-seconds", job.checkpoint_seconds, real(0, 1e9),
         "The least time between two. Large ones come more seldom.");
}

const bool& Arguments::json() {
  flag("--json", json_, "Print one JSON object.");
  return json_;
}

const MethodKind* Arguments::method_in_help() const {
  const auto found = std::ranges::find(method_kinds(), topic_, &MethodKind::name);
  return found != method_kinds().end() ? &*found : nullptr;
}

void Arguments::hide(const std::vector<std::string>& flags) {
  for (const std::string& flag : flags) app_.get_option(flag)->group("");
}

void Arguments::brief_help(const std::vector<std::string>& usual, const std::string& ending,
                           const Methods& topics) {
  if (!topic_.empty()) {
    if (topic_ == "all" || topic_ == "json" || contains(topics, topic_)) return;
    fail<UsageError>("--help takes all or a method, not {}; {}", quote(topic_),
                     suggest(topic_, topics));
  }
  for (CLI::Option* option : app_.get_options()) {
    if (option->nonpositional())
      option->group(contains(usual, option->get_name()) ? "Options" : "");
  }
  app_.footer(ending);
}

void dispatch(const std::vector<Command>& commands, int argc, const char* const* argv) try {
  CLI::App app("Learning with random projections.", "randlearn");
  app.set_version_flag("--version", [] { return "randlearn " + version(); });
  app.require_subcommand(1);
  app.get_formatter()->column_width(32);
  for (const Command& command : commands) app.add_subcommand(command.name, command.help);
  const auto parse = [&] { parse_all(app, argc, argv); };
  for (int i = 1; i < argc; ++i) {
    for (const Command& command : commands) {
      if (command.name != argv[i]) continue;
      CLI::App& own = *app.get_subcommand(command.name);
      const std::string topic = help_topic({argv + i, argv + argc});
      Arguments arguments(
          own, [&] { topic == "json" ? list_flags(own) : parse(); }, topic);
      return command.run(arguments);
    }
  }
  parse();  // which answers with the help, the version or an error
} catch (const Answered&) {
  return;
}

}  // namespace randlearn::cli
