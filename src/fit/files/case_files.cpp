#include "fit/files/case_files.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/cases.h"
#include "data/split.h"
#include "data/values.h"
#include "model/sequences/recurrence.h"
#include "randlearn/cases.h"

namespace randlearn::files {
namespace {

Table beside_them(const Table& cases, const Table& others) {
  std::vector<Column> columns = cases.columns();
  columns.insert(columns.end(), others.columns().begin(), others.columns().end());
  return with_columns(cases, std::move(columns));
}

std::vector<std::string> present(const Table& table, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return name.empty() || !table.find(name); });
  return names;
}

}  // namespace

CaseForm form_of_cases(const DataFiles& data, const SequenceRules& rules, const FileBlock& block,
                       const std::vector<std::string>& steps) {
  const Table& table = block.table;
  if (has_series(table)) return CaseForm::lines;
  if (data.wide || (!steps.empty() && table.find(steps[0]))) return CaseForm::wide;
  if (rules.names_in(table)) return CaseForm::steps;
  if (block.report.format == "arff") return CaseForm::wide;
  fail<UsageError>(
      "{}: it is not clear where the series are; give `wide` if each row is one, or name in "
      "`sequence` the column that tells to which one a row belongs, or give a `format` of ucr",
      table.place());
}

Dataset as_cases(CaseForm form, const SequenceRules& rules, const Dataset& rows) {
  Dataset cases = rows;
  if (form == CaseForm::wide) cases.inputs = cases_in_rows(rows.inputs);
  if (form != CaseForm::steps) return cases;
  const Table steps = rules.in_sequences(rows.inputs);
  cases.inputs = cases_of_sequences(steps);
  for (Table* table : {&cases.targets, &cases.weights, &cases.exposure})
    *table = one_for_each(*table, *steps.groups());
  return cases;
}

Table channels_of(const Table& table) {
  std::vector<std::string> others;
  for (const Column& column : table.columns()) {
    if (!column.is_series()) others.push_back(column.name());
  }
  return table.drop(others);
}

Table cases_for(const ModelInfo& model, CaseForm form, const SequenceRules& rules,
                const Table& rows, std::vector<std::string> beside) {
  if (form == CaseForm::lines) return rows;
  beside.insert(beside.end(), model.targets.begin(), model.targets.end());
  if (form == CaseForm::wide) {
    const std::vector<std::string>& known = model.file.steps;
    const Table steps = !known.empty() && rows.find(known[0]) ? rows.select(present(rows, known))
                                                              : rows.drop(present(rows, beside));
    return beside_them(cases_in_rows(steps), rows.drop(steps.names()));
  }
  const Table steps = rules.in_sequences(rows);
  std::vector<std::string> channels =
      vector_of(std::ssize(model.inputs), [&](Index c) { return model.inputs[c].name; });
  if (channels[0].empty() || channels[0] == channel_name(0)) channels.clear();
  const Table cases = cases_of_sequences(steps.drop(present(steps, beside)), channels);
  Groups each = *steps.groups();
  const Table others =
      take_rows(steps.drop(cases.names()), std::span(each.starts).first(cases.rows()));
  each.starts = vector_of(cases.rows() + 1, std::identity());
  return beside_them(cases, others).with_groups(std::move(each));
}

}  // namespace randlearn::files
