#include <cmath>
#include <string>

#include <nlohmann/json.hpp>

#include "shell.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

/// Has d.csv, where `side` says which of x and y is greater and `sum` is 100 + x + y.
class train_shell : public shell {
 public:
  train_shell() {
    std::string text = "x,y,side,sum\n";
    for (int row = 0; row < 250; ++row) {
      const double x = std::sin(row);
      const double y = std::cos(2.3 * row);
      text += std::to_string(x) + "," + std::to_string(y) + (x > y ? ",=x," : ",y,") +
              std::to_string(100 + x + y) + "\n";
    }
    write("d.csv", text);
  }

  nlohmann::json report(const std::string& arguments) const {
    const result done = run("lockstep " + arguments + " --json");
    CAPTURE(arguments, done.err);
    REQUIRE(done.status == 0);
    return nlohmann::json::parse(done.out);
  }
};

std::string train_sides(const std::string& more) {
  return "train d.csv --label side --ignore sum --hidden 8 --batch 24 --lr 0.03 " + more;
}

}  // namespace

TEST_CASE("train learns classes, with the same hash on any workers") {
  const train_shell sh;
  const auto first = sh.report(train_sides("--shards 5 --workers 1"));
  CHECK(first["test_rows"] == 50);
  CHECK(first["test_accuracy"] > 0.9);
  CHECK(first["seconds_per_epoch"] > 0);
  CHECK(first["bytes_saved"] == 0);
  for (const std::string workers : {"2", "3", "8"}) {
    CHECK(sh.report(train_sides("--shards 5 --workers " + workers))["model_hash"] ==
          first["model_hash"]);
  }
  CHECK(sh.report(train_sides("--shards 5 --seed 1"))["model_hash"] != first["model_hash"]);
  CHECK(sh.report(train_sides("--shards 2 --compress bf16"))["bytes_saved"] > 0);

  const auto shown = sh.run("lockstep " + train_sides("--shards 5"));
  CHECK(shown.err.empty());
  CHECK_THAT(shown.out, says("200 rows of 2 features, 2 classes") && says("Training loss") &&
                            says(first["model_hash"]));
}

TEST_CASE("train resumes after a kill to the same hash") {
  const train_shell sh;
  // It could not end by itself, and is killed once a checkpoint is there.
  const auto killed = sh.run(
      shell_word(LOCKSTEP_COMMAND) + " " +
      train_sides("--shards 3 --workers 2 --epochs 100M --checkpoint c --checkpoint-every 5") +
      " & while kill -0 $! && ! ls c/*.lsc; do sleep 0.01; done; kill -KILL $!; wait $!");
  REQUIRE(killed.status == 128 + 9);
  const std::string last = sh.run("ls c/*.lsc | tr -dc '0-9\\n' | sort -n | tail -1").out;
  const std::string rest = "--shards 3 --epochs " + std::to_string(std::stoul(last) / 9 + 2);
  const auto resumed =
      sh.run("lockstep " + train_sides(rest + " --workers 1 --checkpoint c --resume --json"));
  CHECK_THAT(resumed.err, says("resum"));
  CHECK_THAT(resumed.out, says(sh.report(train_sides(rest))["model_hash"]));
}

TEST_CASE("predict scores models and ensembles, and writes what they predict") {
  const train_shell sh;
  const auto trained = sh.report(train_sides("--test d.csv --out a"));
  sh.report(train_sides("--seed 1 --out b"));
  CHECK(sh.report("predict a d.csv")["accuracy"] == trained["test_accuracy"]);
  const auto both = sh.report("predict a b d.csv");
  CHECK(both["members"][0]["model_hash"] == trained["model_hash"]);
  CHECK(both["accuracy"] > 0.9);

  sh.write("new.csv", "y,note,x\n-1,one,1\n1,two,-1\n");
  CHECK(sh.run("lockstep predict a b new.csv | cut -f1").out == "=x\ny\n");
  sh.report("predict a new.csv --probabilities --output p.csv");
  CHECK_THAT(sh.read("p.csv"), says("class,\"'=x\",y\n\"'=x\","));
  sh.report("predict a new.csv --output p.csv --output-format csv-semicolon");
  CHECK_THAT(sh.read("p.csv"), says("class;probability\n\"'=x\";0,") && !says("."));

  CHECK(sh.report("train d.csv --label sum --ignore side --hidden none --batch 8 --lr 0.03 --out r")
            ["test_rmse"] < 0.05);
  CHECK(std::stod(sh.run("lockstep predict r new.csv").out) == Approx(100).margin(0.1));
  CHECK_THAT(sh.run("lockstep predict a r d.csv").err, says("r cannot join a in an ensemble"));
}

TEST_CASE("train federates over a split or over a file for each client") {
  const train_shell sh;
  const std::string split =
      "--federated 10 --split dirichlet:0.5 --sample 0.5 --dropout 0.2 --rounds 40 --workers ";
  const auto first = sh.report(train_sides(split + "1"));
  CHECK(first["sampled"] == 200);
  CHECK(first["dropped"] > 0);
  CHECK(first["test_accuracy"] > 0.8);
  CHECK(sh.report(train_sides(split + "3"))["model_hash"] == first["model_hash"]);

  sh.run("head -51 d.csv > e.csv");
  const auto two = sh.report("train d.csv e.csv --label side --hidden 4 --federated 2 --rounds 2");
  CHECK(two["training_rows"] == 240);
  CHECK(two["test_rows"] == 60);
}

TEST_CASE("train does not pass off an untrained or a diverged model as a good one") {
  const train_shell sh;
  sh.write("kept", "an earlier model");
  const auto unheard =
      sh.run("lockstep " + train_sides("--federated 3 --deadline 1e-6 --out kept"));
  CHECK(unheard.status == 1);
  CHECK_THAT(unheard.err, says("nothing was learnt"));
  CHECK(sh.run("cat kept").out == "an earlier model");

  // The only step's loss is taken before the step.
  CHECK_THAT(sh.run("lockstep train d.csv --label side --epochs 1 --batch 200 --lr 1e30").err,
             says("the test loss is not finite"));
}

TEST_CASE("train refuses wrong usage before it reads anything") {
  const train_shell sh;
  for (const char* wrong :
       {"", "absent --hidden 4,", "absent --hidden 0", "absent --lr 0", "absent --compress zip",
        "absent --rounds 3", "absent --federated 2 --epochs 3", "absent --federated 2 --sample 0",
        "absent absent", "absent --out .", "d.csv --out ./d.csv", "absent --resume"}) {
    CAPTURE(wrong);
    CHECK(sh.run(std::string("lockstep train ") + wrong).status == 2);
  }
  CHECK_THAT(sh.run("lockstep train absent --out no/model").err, says("cannot write no/model"));
  CHECK(sh.run("lockstep predict d.csv").status == 2);
}

}  // namespace lockstep::test
