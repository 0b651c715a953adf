// The method "convolution" takes files in three forms: with a case on each line, as their format
// has it; wide, with a series along each row; and long, with a row for each step.
#pragma once

#include "fit/files/whole_sequences.h"
#include "randlearn/files.h"

namespace randlearn::files {

enum class CaseForm { lines, wide, steps };

/// Of a block as it is in the file. `steps` are the columns that a model has taken for such.
CaseForm form_of_cases(const DataFiles& data, const SequenceRules& rules, const FileBlock& block,
                       const std::vector<std::string>& steps = {});

/// With a row for each case, where `rows` has the file's.
Dataset as_cases(CaseForm form, const SequenceRules& rules, const Dataset& rows);

/// Its columns of series.
Table channels_of(const Table& table);

/// A model's channels, and then the other columns, with a row for each case. `beside` names some
/// columns that are known to be no steps of a wide file.
Table cases_for(const ModelInfo& model, CaseForm form, const SequenceRules& rules,
                const Table& rows, std::vector<std::string> beside);

}  // namespace randlearn::files
