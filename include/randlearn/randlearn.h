#pragma once

// The whole public API.

#include "randlearn/error.h"
#include "randlearn/evaluate.h"
#include "randlearn/fit.h"
#include "randlearn/forecast.h"
#include "randlearn/generate.h"
#include "randlearn/info.h"
#include "randlearn/insight.h"
#include "randlearn/kernel.h"
#include "randlearn/learner.h"
#include "randlearn/matrix.h"
#include "randlearn/model.h"
#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/projection.h"
#include "randlearn/read.h"
#include "randlearn/reservoir.h"
#include "randlearn/rows.h"
#include "randlearn/svd.h"
#include "randlearn/table.h"
#include "randlearn/trees.h"
