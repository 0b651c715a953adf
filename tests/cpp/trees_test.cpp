#include "randlearn/trees.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "randlearn/error.h"

namespace randlearn {
namespace {

constexpr Index kUnits = 5;

using State = std::vector<double>;

struct Tree {
  int label;
  std::vector<Tree> children = {};
};

Tree random_tree(std::mt19937_64& random, int depth) {
  Tree tree{static_cast<int>(random() % 3)};
  for (std::size_t count = depth > 0 ? random() % 4 : 0; count > 0; --count)
    tree.children.push_back(random_tree(random, depth - 1));
  return tree;
}

std::vector<Tree> random_trees(Index count) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Tree> trees;
  while (std::ssize(trees) < count) trees.push_back(random_tree(random, 3));
  return trees;
}

// How a notation writes a node: open, the label, middle, the children with commas, close.
struct Spelling {
  const char* open;
  const char* middle;
  const char* close;
};

constexpr Spelling kJson = {R"({"label":)", R"(,"children":[)", "]}"};
constexpr Spelling kLabelOutside = {"", "(", ")"};
constexpr Spelling kLabelInside = {"(", " ", ")"};

std::string tree_text(const Tree& tree, const Spelling& spelling) {
  std::string text = spelling.open;
  text.append(std::to_string(tree.label)).append(spelling.middle);
  for (const Tree& child : tree.children)
    text.append(&child == tree.children.data() ? "" : ",").append(tree_text(child, spelling));
  return text.append(spelling.close);
}

Table node_table(const std::vector<Tree>& trees, const Spelling& spelling) {
  std::vector<std::string> texts;
  texts.reserve(trees.size());
  for (const Tree& tree : trees) texts.push_back(tree_text(tree, spelling));
  return parse_trees(texts);
}

// Each node comes before its children.
void list_nodes(const Tree& tree, Index parent, std::vector<Index>& parents,
                std::vector<std::string>& labels) {
  const Index own = std::ssize(parents);
  parents.push_back(parent);
  labels.push_back(std::to_string(tree.label));
  for (const Tree& child : tree.children) list_nodes(child, own, parents, labels);
}

TEST(Trees, EverySpellingGivesTheSameNodes) {
  const std::vector<Tree> trees = random_trees(30);
  std::vector<Index> parents;
  std::vector<std::string> labels;
  for (const Tree& tree : trees) list_nodes(tree, -1, parents, labels);
  for (const Spelling& spelling : {kJson, kLabelOutside, kLabelInside}) {
    const Table table = node_table(trees, spelling);
    ASSERT_EQ(table.groups()->count(), 30);
    ASSERT_EQ(table.groups()->parents, parents);
    const Column found = table[0].to_categories();
    for (Index row = 0; row < table.rows(); ++row)
      EXPECT_EQ(found.levels()[found.code(row)], labels[row]);
  }
}

TEST(Trees, AFaultIsNamedByItsTreeAndCharacter) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a(b))", "tree 1, character 5: this bracket closes nothing"},
      {R"(["a", ["b"})", R"(tree 1, character 11: this is not JSON: it cannot go on with "}")"},
      {R"(["a", ["b"])", "tree 1, character 12: this is not JSON: it ends too soon"},
      {"[1e999]", "tree 1, character 6: this is not JSON: a number is too large"}};
  for (const auto& [text, message] : cases) {
    try {
      parse_trees({"a", text});
      ADD_FAILURE() << text << " was taken";
    } catch (const DataError& error) {
      EXPECT_EQ(error.what(), message);
    }
  }
}

Matrix wavy_weights(Index rows, Index cols, double phase) {
  Matrix weights(rows, cols);
  for (Index i = 0; i < rows * cols; ++i)
    weights.data()[i] = std::sin(phase + static_cast<double>(i * i)) / 3;
  return weights;
}

// A tree's states by their definition.
struct Recursion {
  Matrix recurrent = wavy_weights(kUnits, kUnits, 1);
  Matrix input = wavy_weights(kUnits, 1, 2);
  Matrix biases = wavy_weights(1, kUnits, 3);
  bool ordered = false;

  // Returns the root's, and adds all to `total`.
  State root_of(const Tree& tree, State& total) const {
    State below(kUnits);
    for (Index k = 0; k < std::ssize(tree.children); ++k) {
      const State child = root_of(tree.children[k], total);
      for (Index i = 0; i < kUnits; ++i) below[(i + (ordered ? k : 0)) % kUnits] += child[i];
    }
    State state(kUnits);
    for (Index i = 0; i < kUnits; ++i) {
      double sum = input(i, 0) * tree.label + biases(0, i);
      for (Index j = 0; j < kUnits; ++j) sum += recurrent(i, j) * below[j];
      total[i] += state[i] = std::tanh(sum);
    }
    return state;
  }
};

Table leaf_counts(const Table& nodes) {
  const Groups& groups = *nodes.groups();
  std::vector<double> leaves(groups.count());
  for (Index tree = 0; tree < groups.count(); ++tree) {
    for (Index row = groups.starts[tree], end = groups.starts[tree + 1]; row < end; ++row)
      leaves[tree] += row + 1 == end || groups.parents[row + 1] != row ? 1 : 0;
  }
  return Table({Column::numbers("leaves", leaves)});
}

TEST(Trees, StatesEqualTheRecursion) {
  const std::vector<Tree> trees = random_trees(30);
  const Table nodes = node_table(trees, kJson);
  for (const bool ordered : {false, true}) {
    const Recursion recursion{.ordered = ordered};
    const Options options = {{"method", "tree-esn"},
                             {"recurrent_weights", recursion.recurrent},
                             {"input_weights", recursion.input},
                             {"biases", recursion.biases},
                             {"mapping", "root+sum"},
                             {"children", ordered ? "ordered" : "unordered"},
                             {"alpha", 1.0}};
    const Matrix found = fit({nodes, leaf_counts(nodes)}, options).features(nodes);
    ASSERT_EQ(found.cols(), 2 * kUnits);
    for (Index tree = 0; tree < std::ssize(trees); ++tree) {
      State total(kUnits);
      const State root = recursion.root_of(trees[tree], total);
      for (Index i = 0; i < kUnits; ++i) {
        EXPECT_NEAR(found(tree, i), root[i], 1e-12);
        EXPECT_NEAR(found(tree, kUnits + i), total[i], 1e-12);
      }
    }
  }
}

TEST(Trees, ASavedModelCountsTheLeavesOfNewTrees) {
  const std::vector<Tree> trees = random_trees(250);
  const Table seen = node_table({trees.begin(), trees.begin() + 200}, kLabelOutside);
  const Table fresh = node_table({trees.begin() + 200, trees.end()}, kLabelInside);
  const Model model =
      fit({seen, leaf_counts(seen)}, {{"method", "tree-esn"}, {"n_neurons", 30}, {"n_jobs", 1}});
  const Matrix predicted = Model::from_bytes(model.to_bytes()).predict(fresh);
  const Table truth = leaf_counts(fresh);
  for (Index tree = 0; tree < 50; ++tree)
    EXPECT_NEAR(predicted(tree, 0), truth[0].number(tree), 0.5);
}

}  // namespace
}  // namespace randlearn
