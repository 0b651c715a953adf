#pragma once

// The file form of an unfinished fit. Each part goes under names that start with a prefix, and its
// reader trusts no size. docs/model-file.md describes them.

#include <functional>
#include <string>
#include <string_view>

#include "fit/sums/learning.h"
#include "model/envelope.h"

namespace randlearn {

void write_state(Safetensors& file, const std::string& prefix, const Survey& survey);
void write_state(Safetensors& file, const std::string& prefix, const Plan& plan);
void write_state(Safetensors& file, const std::string& prefix, const Pass& pass);
void write_state(Safetensors& file, const std::string& prefix, const Tally& tally);
void write_state(Safetensors& file, const std::string& prefix, const Learning& learning);

Survey read_survey(const Safetensors& file, const std::string& prefix);
Plan read_plan(const Safetensors& file, const std::string& prefix, const Options& options);
Pass read_pass(const Safetensors& file, const std::string& prefix);
Tally read_tally(const Safetensors& file, const std::string& prefix);
Learning read_learning(const Safetensors& file, const std::string& prefix, const Options& options);

/// Whether one of those was written under the prefix.
bool has_state(const Safetensors& file, const std::string& prefix);

/// Refuses a tally that is no answer to the pass.
void check_tally(const Plan& plan, const Pass& pass, const Tally& tally);

/// With a `model`, it is that model's file too.
std::string encode_learning(const Learning& learning, const ModelParts* model);
Learning decode_learning(const SavedFile& saved);

/// Whether the file has such a state.
bool holds_learning(const SavedFile& saved);

}  // namespace randlearn
