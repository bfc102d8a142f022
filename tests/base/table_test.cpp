#include "base/table.h"

#include <gtest/gtest.h>

namespace magnet {
namespace {

const Table kTable{"t", "Title", {"name", "F1"}, {{"=a|b_\\\n<i>", 0.123456}, {"[x] 5%", nullptr}}};

TEST(Table, AlignsNumbersToTheRight) {
  EXPECT_EQ(kTable.to_text(),
            "Title\nname            F1\n=a|b_\\ <i>  0.1235\n[x] 5%           -\n");
}

TEST(Table, KeepsTextAsTextInEveryForm) {
  EXPECT_EQ(kTable.to_csv(), "name,F1\n\"'=a|b_\\\n<i>\",0.123456\n[x] 5%,\n");
  EXPECT_EQ(kTable.to_markdown(), R"(| name | F1 |
| --- | --: |
| =a\|b\_\\ \<i\> | 0.1235 |
| \[x\] 5% | - |
)");
  EXPECT_EQ(kTable.to_latex(), R"(\begin{tabular}{lr}
\hline
name & F1 \\
\hline
=a\textbar{}b\_\textbackslash{} \textless{}i\textgreater{} & 0.1235 \\
{[}x] 5\% & - \\
\hline
\end{tabular}
)");
}

}  // namespace
}  // namespace magnet
