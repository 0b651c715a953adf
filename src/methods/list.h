#pragma once

// Each method's own file defines its function.

#include "core/option_table.h"

namespace randlearn {

MethodKind auto_method();
MethodKind elm_method();
MethodKind ensemble_method();
MethodKind op_elm_method();
MethodKind trop_elm_method();
MethodKind em_elm_method();
MethodKind eem_elm_method();
MethodKind svm_method();
MethodKind features_method();
MethodKind convolution_method();
MethodKind convolution_features_method();
MethodKind esn_method();
MethodKind r2sp_method();
MethodKind lsm_method();
MethodKind tree_esn_method();
MethodKind forecast_method();
MethodKind panel_method();
MethodKind sketch_method(const char* name);
MethodKind svd_method();

}  // namespace randlearn
