#include "methods/list.h"

#include "core/shared_options.h"

namespace randlearn {

std::vector<MethodKind> builtin_methods() {
  std::vector<MethodKind> kinds = {
      auto_method(),
      elm_method(),
      ensemble_method(),
      op_elm_method(),
      trop_elm_method(),
      em_elm_method(),
      eem_elm_method(),
      svm_method(),
      features_method(),
      esn_method(),
      r2sp_method(),
      lsm_method(),
      tree_esn_method(),
      forecast_method(),
      panel_method(),
      convolution_method(),
      convolution_features_method(),
  };
  for (const char* name : kSketches) kinds.push_back(sketch_method(name));
  kinds.push_back(svd_method());
  return kinds;
}

}  // namespace randlearn
