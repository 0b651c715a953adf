#include "labelled_data.h"

#include "input.h"
#include "output.h"

namespace randlearn::cli {

LabelledData::LabelledData(Arguments& arguments) {
  arguments.required("DATA", path_, "A CSV file with a header, or - for standard input.");
  arguments.required("--target", targets_,
                     "The column to predict, by name or by position from 1.\nRepeat it, or give "
                     "a list, for several.");
  arguments.repeated("--ignore", ignored_, "A column to leave out. Repeatable.");
  arguments.repeated("--sample-weight", weights_, "The column that holds each row's importance.");
  declare_missing(arguments, csv_);
  declare_categorical(arguments, csv_);
}

Dataset LabelledData::read(const Options& options) const {
  std::vector<std::string> as_text = ignored_;
  if (options["task"] == OptionValue("classification")) {
    as_text.insert(as_text.end(), targets_.begin(), targets_.end());
  }
  const Table table = read_table(path_, csv_, as_text);
  const std::vector<std::string> targets = column_names(table, targets_);
  const std::vector<std::string> weights = column_names(table, weights_);
  std::vector<std::string> others = column_names(table, ignored_);
  others.insert(others.end(), targets.begin(), targets.end());
  others.insert(others.end(), weights.begin(), weights.end());
  static_cast<void>(table.select(others));  // refuses a column with two roles
  return {table.drop(others), table.select(targets), table.select(weights)};
}

std::string LabelledData::as_typed() const {
  std::string text = shell_word(path_.size() > 1 && path_.starts_with('-') ? "./" + path_ : path_);
  const auto add = [&](const std::string& flag, const std::vector<std::string>& values) {
    for (const std::string& value : values)
      text += " " + flag + (value.starts_with('-') ? "=" : " ") + shell_word(value);
  };
  add("--target", targets_);
  add("--ignore", ignored_);
  add("--sample-weight", weights_);
  add("--missing", csv_.missing);
  add("--categorical", csv_.categorical);
  return text;
}

}  // namespace randlearn::cli
