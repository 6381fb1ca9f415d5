// The parser: the shapes of its trees, the breadth of its grammar, its errors and its limits.
#include <doctest/doctest.h>

#include <random>

#include "frontend/syntax/ast_catalog.h"
#include "frontend/syntax/parse.h"

namespace usql {
namespace {

using std::string;

struct Parsed {
  explicit Parsed(string text) : script(parse_script(sources, sources.add("t.usql", std::move(text)), diagnostics)) {}

  string errors() const {
    string ids;
    for (const Diagnostic& diagnostic : diagnostics.all()) ids += (ids.empty() ? "" : " ") + string(diagnostic.id);
    return ids;
  }
  template <class Node>
  const Node& first() const {
    REQUIRE(diagnostics.render() == "");
    return std::get<Node>(script.statements.at(0).node);
  }
  const ast::Expression& value() const { return *first<ast::Declare>().value; }
  const ast::Query& query() const { return *first<ast::AssignRowset>().query; }

  Sources sources;
  Diagnostics diagnostics{sources};
  ast::Script script;
};

// Prints a tree with every operation in parentheses, and types in angle brackets.
struct Printer {
  const Sources& sources;
  Span span;

  string of(const ast::ExpressionPtr& e) const { return e ? std::visit(Printer{sources, e->span}, e->node) : "_"; }
  string of(const ast::Type& t) const { return "<" + string(sources.text(t.span)) + ">"; }
  string of(const ast::Argument& a) const { return (a.name ? a.name->text + ":" : "") + of(a.value); }
  string of(const ast::Initializer& i) const { return (i.member ? i.member->text + "=" : "") + of(i.values); }
  string of(const ast::Lambda::Parameter& p) const { return p.is_transparent ? "*" : p.name.text; }
  string of(const ast::InterpolatedString::Part& p) const {
    return p.text + "{" + of(p.value) + of(p.alignment) + p.format.value_or("") + "}";
  }
  template <class Item>
  string of(const std::vector<Item>& items) const {
    string text;
    for (const Item& item : items) text += (text.empty() ? "" : ",") + of(item);
    return text;
  }

  string operator()(const auto&) const { return string(sources.text(span)); }
  string operator()(const ast::Receiver&) const { return "$"; }
  string operator()(const ast::Identifier& e) const { return e.name.text + of(e.type_arguments); }
  string operator()(const ast::MemberAccess& e) const {
    return of(e.object) + "." + e.name.text + of(e.type_arguments);
  }
  string operator()(const ast::NullConditional& e) const { return "(" + of(e.object) + "?" + of(e.access) + ")"; }
  string operator()(const ast::Call& e) const { return of(e.callee) + "(" + of(e.arguments) + ")"; }
  string operator()(const ast::Index& e) const { return of(e.object) + "[" + of(e.arguments) + "]"; }
  string operator()(const ast::Unary& e) const { return string("(") + "+-!~"[int(e.op)] + of(e.operand) + ")"; }
  string operator()(const ast::Binary& e) const {
    return "(" + of(e.left) + string(ast::spelling(e.op)) + of(e.right) + ")";
  }
  string operator()(const ast::Conditional& e) const {
    return "(" + of(e.condition) + "?" + of(e.then) + ":" + of(e.otherwise) + ")";
  }
  string operator()(const ast::TypeOperation& e) const { return "(" + of(e.type) + of(e.operand) + ")"; }
  string operator()(const ast::Between& e) const { return of(e.value) + "{" + of(e.low) + ".." + of(e.high) + "}"; }
  string operator()(const ast::New& e) const { return "new{" + of(e.initializers) + "}"; }
  string operator()(const ast::Lambda& e) const { return of(e.parameters) + "=>" + of(e.value); }
  string operator()(const ast::InterpolatedString& e) const { return of(e.parts); }
};

string shape(const string& expression) {
  const Parsed parsed("DECLARE @v = " + expression + ";");
  return Printer{parsed.sources}.of(parsed.first<ast::Declare>().value);
}

ast::Literal literal(const string& text) {
  return std::get<ast::Literal>(Parsed("DECLARE @v = " + text + ";").value().node);
}

string repeat(const string& text, int count) {
  string result;
  while (count-- > 0) result += text;
  return result;
}

TEST_CASE("operators bind as in C#, with NOT, AND and OR below them") {
  CHECK(shape("a + b * c - d") == "((a+(b*c))-d)");
  CHECK(shape("a >> 1 >= b << 2 == c & d") == "((((a>>1)>=(b<<2))==c)&d)");
  CHECK(shape("a ?? b ?? c") ==
        "(a??"
        "(b??c))");
  CHECK(shape("NOT a == b AND c || d OR e ? f : g ? h : i") == "((((!(a==b))&&(c||d))||e)?f:(g?h:i))");
  CHECK(shape("a NOT BETWEEN b + 1 AND c AND d IS NOT NULL") == "((!a{(b+1)..c})&&(d!=NULL))");
}

TEST_CASE("casts, generics, lambdas and quoted names are told apart") {
  CHECK(shape("(int)-a") == "(<int>(-a))");
  CHECK(shape("(a)-b") == "(a-b)");
  CHECK(shape("(A.B)c.d") == "(<A.B>c.d)");
  CHECK(shape("(DateTime)[a b]") == "(<DateTime>a b)");
  CHECK(shape("(a)[0]") == "a[0]");
  CHECK(shape("(a) IS NULL") == "(a==NULL)");
  CHECK(shape("f(a < b, c > d)") == "f((a<b),(c>d))");
  CHECK(shape("a.F<List<int?>>(b)") == "a.F<List<int?>>(b)");
  CHECK(shape("a is int ? b : c") == "((<int>a)?b:c)");
  CHECK(shape("a as int? ?? 0") == "((<int?>a)??0)");
  CHECK(shape("f((a, b) => a, (int c) => c, n : d => (d))") == "f(a,b=>a,c=>c,n:d=>d)");
  CHECK(shape("a?.b.c(d)?[0] ?? e") == "((a?($.b.c(d)?$[0]))??e)");
  CHECK(shape("a?[b]:[it's]") == "(a?b:it's)");
  CHECK(shape("a ? b?[0] : c") == "(a?(b?$[0]):c)");
  CHECK(shape("a?.5:1") == "(a?.5:1)");
  CHECK(shape("m[[k]] + [x]]y] + Math.PI + System.[IO].Path.FROM + URL") ==
        "((((m[k]+x]y)+Math.PI)+System.IO.Path.FROM)+URL)");
  CHECK(shape("new { a, b.c, D = 1 }") == "new{a=a,c=b.c,D=1}");
  CHECK(shape(R"($"a{{{b,-3:N2}\t{f("}")}!")") == "a{{b(-3)N2},\t{f(\"}\")_},!{__}");
}

TEST_CASE("LINQ query syntax becomes calls") {
  CHECK(shape("from x in s where (x) orderby x descending, y select x + 1") ==
        "s.Where(x=>x).OrderByDescending(x=>x).ThenBy(x=>y).Select(x=>(x+1))");
  CHECK(shape("from int x in s from y in x select y") == "s.Cast<int>().SelectMany(x=>x,x,y=>y)");
  CHECK(shape("from x in s let y = 1 group x by y into g select g") ==
        "s.Select(x=>new{x=x,y=1}).GroupBy(*=>y,*=>x).Select(g=>g)");
  CHECK(shape("from x in s join y in t on x equals y into g where g select x") ==
        "s.GroupJoin(t,x=>x,y=>y,x,g=>new{x=x,g=g}).Where(*=>g).Select(*=>x)");
}

TEST_CASE("literals have C#'s types and values") {
  using Kind = ast::Literal::Kind;
  CHECK(literal("2147483647").kind == Kind::kInt);
  CHECK(literal("0x80000000").kind == Kind::kUInt);
  CHECK(literal("4294967296").kind == Kind::kLong);
  CHECK(literal("1uL").kind == Kind::kULong);
  CHECK(literal("0.1f").real == double{0.1F});
  CHECK(literal(".5e-1").real == 0.05);
  CHECK(literal("1.50m").text == "1.50");
  CHECK(literal("'é'").integer == 0xE9);
  CHECK(literal(R"('\uD83D')").integer == 0xD83D);
  CHECK(literal(R"("\uD83D\uDE00\x41\\\"")").text == "😀A\\\"");
  CHECK(literal("@\"a\"\"\\\n\"").text == "a\"\\\n");
}

TEST_CASE("a run of set operators is one node, and INTERSECT binds tighter") {
  const Parsed parsed("@r = @a" + repeat(" UNION ALL SELECT * FROM @b", 8000) + " INTERSECT @c;");
  const auto& run = std::get<ast::SetOperation>(parsed.query().node);
  CHECK(run.inputs.size() == 8001);
  CHECK(std::get<ast::SetOperation>(run.inputs.back()->node).kind == ast::SetOperation::Kind::kIntersect);
}

TEST_CASE("each spelling of a join has its kind") {
  using Kind = ast::Join::Kind;
  for (const auto& [words, kind] :
       std::initializer_list<std::pair<string, Kind>>{{"INNER PAIR HASH JOIN", Kind::kInner},
                                                      {"OUTER JOIN", Kind::kLeftOuter},
                                                      {"RIGHT JOIN", Kind::kRightOuter},
                                                      {"FULL OUTER JOIN", Kind::kFullOuter},
                                                      {"SEMIJOIN", Kind::kLeftSemi},
                                                      {"RIGHT ANTISEMIJOIN", Kind::kRightAnti}}) {
    const Parsed parsed("@r = SELECT * FROM @a " + words + " @b ON x == y;");
    CHECK(std::get<ast::Join>(std::get<ast::Select>(parsed.query().node).from->node).kind == kind);
  }
}

TEST_CASE("withdrawn table layouts give the current tree") {
  for (const string layout : {"PARTITIONED BY (d) DISTRIBUTED BY RANGE (k) INTO 4",
                              "PARTITIONED BY BUCKETS (d) RANGE (k)", "PARTITION (d) DISTRIBUTE RANGE (k DESC)"}) {
    const Parsed parsed("CREATE TABLE t (k int, index int, INDEX i CLUSTERED (k) " + layout + ", d int);");
    const auto& table = std::get<ast::CreateTable>(parsed.first<ast::Catalog>().statement->node);
    CHECK(table.columns.size() == 3);
    CHECK(table.layout.partition_columns.at(0).text == "d");
    CHECK(table.layout.distribution.value().kind == ast::Distribution::Kind::kRange);
  }
}

constexpr std::string_view kWholeGrammar = R"(
SET @@FeaturePreviews = "A:on"; ; USING S = [A.BBB.C]; USING A.B; REFERENCE SYSTEM ASSEMBLY [System.Xml];
DECLARE EXTERNAL @n int? = @@JobInfo.Priority; DECLARE CONST @a string[] = {"a", "b",};
DECLARE @f Func<int,int>= x => {
  int a = 1, b; var list = new List<int[]> { new[] {1}, new int[2], new int[] {3} }; string s = null;
  for (int i = 0, j = 2; i < j; i++, --j) { a <<= 1; a >>= i; if (a > 9) break; else continue; }
  foreach (var item in list) b = item[0]; while (a < 3) a += 1; do { a--; } while (a > 0);
  switch (a) { case 1: case -2: int c = 0; return c; default: throw new Exception("x"); }
  try { int.TryParse(s, out b); F(out var d, out int e); } catch (Exception e) { } catch { } finally { }
  return checked(a < b ? default(int) : (int)typeof(int?).Name.Length);
};
IF FILE.EXISTS("a") THEN RAISE WARNING "w"; ELSEIF PARTITION.EXISTS(db.dbo.t, 1) THEN ELSE RAISE ERROR "e"; END;
@e = EXTRACT a int, [b c] SQL.MAP<string,int?>, u = FILE.URI(), dbo.Row.*, FROM "a", @p SORTED BY a REQUIRED NONE
     USING Extractors.Text(delimiter : '\b', encoding : Encoding.[ASCII]) ORDER BY a OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY;
@s = SELECT DISTINCT *, @e.*, t.*, distinct, (DateTime) MIN (a) AS m, COUNT(DISTINCT a) AS n, AGG<A.B>(a, b) AS g,
       MAP_AGG<string,int?>(a, b).Count, CASE a WHEN 1 THEN 2 ELSE NULL END AS c, CSHARP(global::System.Math.PI) AS p,
       SUM(a) OVER (PARTITION BY b ORDER BY c DESC ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) AS w,
       PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY a) OVER () AS q, new SQL.MAP<int,int?>(m){{1, 2}} AS o
     FROM ((SELECT a FROM db..t) AS t JOIN (VALUES (1), (2)) AS v(a) ON (t.a == v.a)) CROSS JOIN f(DEFAULT, @e) AS f
       CROSS APPLY EXPLODE(a.Split(',')) AS x(k, v int) OUTER APPLY VALUES (a) AS y(a)
       CROSS APPLY USING new A.B() AS z(a int) READONLY * PIVOT (SUM(a) FOR b IN (1 AS one, "x" AS [2])) AS p
       UNPIVOT INCLUDE NULLS (v FOR n IN (a, p.b)) AS u
     WHERE a NOT IN (1, 2) AND b LIKE "%" ESCAPE '!' GROUP BY a, b HAVING COUNT(*) > 1 SAMPLE ANY (3)
     OPTION (ROWCOUNT = 1, SKEWFACTOR(a) = 0.5);
@u = ((SELECT a FROM @e) EXCEPT ALL (SELECT a FROM @e)) OUTER UNION BY NAME ON (a, *) @s UNION WITH DISJOINT (a) @e;
@p = PROCESS @e PRODUCE a, b int READONLY a REQUIRED b(a, b) USING F.Make();
@r = REDUCE @e PRESORT a DESC ON b PRODUCE b SORTED BY b USING new R(); @r = REDUCE @e ALL PRODUCE b int USING new R();
@c = COMBINE @e AS l WITH (SELECT * FROM @e) AS r PRESORT a ON l.a == r.a PRODUCE a READONLY l.a USING new C();
@m = SAMPLE @e ON a DISTINCT (0.1, 3) WITH WEIGHT AS w; @m = SAMPLE @e UNIFORM (0.1); (@x, @y) = p.@f(1);
@x = SELECT * FROM EXTERNAL db.s LOCATION "t" AS t LEFT SEMIJOIN EXTERNAL s EXECUTE @"q" ON a == b;
OUTPUT (SELECT * FROM t) TO p.@v + "x" ORDER BY a FETCH 1 USING Outputters.Csv(); OUTPUT f() TO "x" USING new O();
CREATE DATABASE IF NOT EXISTS d; USE d; USE DATABASE d; CREATE SCHEMA [a b]; USE SCHEMA s; DROP DATA SOURCE IF EXISTS s;
CREATE TABLE t (INDEX i CLUSTERED (a) DISTRIBUTED BY ROUND ROBIN) AS SELECT * FROM @e;
CREATE CLUSTERED INDEX i ON t (a ASC) PARTITIONED BY DIRECT HASH (a) INTO 2; RENAME TABLE IF EXISTS a TO b;
INSERT INTO t (a, b) ON INTEGRITY VIOLATION MOVE TO PARTITION (1) VALUES (1, 2), (3, 4); INSERT t (SELECT * FROM @e);
ALTER TABLE t ADD IF NOT EXISTS PARTITION (1), PARTITION (@n); ALTER TABLE t ADD COLUMN a int, b int?;
ALTER TABLE t DROP COLUMN a; ALTER TABLE t REBUILD; TRUNCATE TABLE t PARTITION (1);
CREATE STATISTICS s ON t (a) WITH FULLSCAN; UPDATE STATISTICS s ON t WITH INCREMENTAL = OFF; DROP STATISTICS s ON t;
UPDATE t SET a = a + 1, b = 2 WHERE a == 1; DELETE FROM t WHERE a == 1;
MERGE INTO t AS t USING @e AS e ON t.a == e.a WHEN MATCHED AND e.b THEN DELETE WHEN MATCHED THEN UPDATE SET b = 1
  WHEN NOT MATCHED THEN INSERT (a) VALUES (e.a) WHEN NOT MATCHED BY SOURCE THEN DELETE;
CREATE VIEW v AS EXTRACT a int FROM "a" USING Extractors.Csv(); CREATE TYPE r AS TABLE (a int); DECLARE VIEW @v AS t;
CREATE FUNCTION f (@a int = 1, @b TABLE (a int), @c db..r, @d SQL.ARRAY<int>) RETURNS (@x, @y r) AS
BEGIN @x = SELECT * FROM @b; RETURN; END;
DECLARE PROCEDURE @q () BEGIN db.dbo.p(1, DEFAULT); @q(); END;
CREATE PACKAGE k (@a int) BEGIN EXPORT CONST @v int = 1; EXPORT SYSTEM ASSEMBLY a; DEPLOY RESOURCE "a", "b"; END;
IMPORT PACKAGE k (1) AS p; CREATE ASSEMBLY d.[a.b] FROM 0x4D5A90000300000004 WITH ADDITIONAL FILES = ("a" AS "b");
CREATE CREDENTIAL c WITH USER_NAME = "u", IDENTITY = "s"; ALTER DATA SOURCE s SET CREDENTIAL = d.c;
CREATE DATA SOURCE s FROM SQLSERVER WITH (PROVIDER_STRING = "a", REMOTABLE_TYPES = (int, string));
CREATE EXTERNAL TABLE x (a int) FROM s LOCATION "t";
)";

TEST_CASE("the whole grammar parses") { CHECK(Parsed(string(kWholeGrammar)).diagnostics.render() == ""); }

TEST_CASE("each mistake gives one error that names it") {
  for (const auto& [script, errors] : std::initializer_list<std::pair<string, string>>{
           {"@r = select a FROM @t;", "lower-case-keyword"},
           {"@r = SELECT a + 1 as b FROM @t where a > 1;", "lower-case-keyword lower-case-keyword"},
           {"@r = SELECT count(*) AS n FROM @t;", "lower-case-keyword"},
           {"output @r TO @p USING O();", "lower-case-keyword"},
           {"@r = SELECT a FROM @t WHERE a = 1 AND b <> 2;", "single-equals sql-not-equal"},
           {"DECLARE @a = 'ann';", "single-quoted-string"},
           {"-- it's a note\n@r = @t;", "dash-comment"},
           {"@r = SELECT a FROM @t\nOUTPUT @r TO @p USING O()", "missing-semicolon missing-semicolon"},
           {"@r = SELECT a + 1 b FROM @t t;", "missing-as missing-as"},
           {"@r = SELECT TOP 5 a FROM @t; @r = SELECT a FROM @t LIMIT 5;", "no-top no-top"},
           {"@r = SELECT * FROM @a, @b;", "comma-join"},
           {"@r = SELECT 1 AS a;", "select-without-from"},
           {"@r = SELECT a FROM @t WHERE a IN (SELECT b FROM @u);", "scalar-subquery"},
           {"SELECT a FROM @t; SET @a = 1; @a = 1;", "bare-query set-variable scalar-assignment"},
           {"DECLARE @a = 99999999999999999999 + 1e999 + 1x;", "bad-number bad-number bad-number"},
           {R"(DECLARE @a = "c:\data"; DECLARE @b = $"}";)", "bad-escape bad-interpolation"},
           {"DECLARE @a = \"open;\nDECLARE @b = 1; /* open", "unterminated unterminated"},
           {"// \xE9\n/* \xFF */ DECLARE @a = \"\xE9\"; DECLARE @b\xE9 = 1;", "invalid-utf8 invalid-utf8"},
           {"DECLARE @a = b += 1; DECLARE @a = new { 1 };", "assignment-outside-block unnamed-member"},
           {"DECLARE @f = x => { int a = ; return a; };\n@r = @t;", "expected"},
           {"IF a b THEN\n@r = @t;\nELSE\n@r = @u;\nEND;", "expected"},
           {"OUTPUT @r TO @p EXPIRATION @t USING O();", "expiration"}}) {
    CAPTURE(script);
    CHECK(Parsed(script).errors() == errors);
  }
}

TEST_CASE("depth past the limits is refused, however it is reached") {
  const auto errors = [](const string& value) { return Parsed("DECLARE @v = " + value + ";").errors(); };
  CHECK(errors(repeat("(", 900) + "1" + repeat(")", 900)) == "");
  CHECK(errors("1" + repeat("+1", 4900)) == "");
  for (const string opening : {"(", "!", "(int)", "a?b:", "a??", "x=>", "a?.", "new[]{", "f(", "NOT ", "$\"{"}) {
    CAPTURE(opening);
    CHECK(errors(repeat(opening, 3000) + "a") == "too-deep");
  }
  CHECK(errors("1" + repeat("+1", 5100)) == "too-deep");
  CHECK(errors("a" + repeat(".b", 5100)) == "too-deep");
  CHECK(errors("(1" + repeat("+1", 3000) + ")" + repeat("+1", 3000)) == "too-deep");
  CHECK(errors("x => " + repeat("{", 3000)) == "too-deep");
  CHECK(errors("new int" + repeat("[]", 3000)) == "too-deep");
  CHECK(errors("a" + repeat("<a", 4000)) == "");
  CHECK(Parsed("@r = SELECT * FROM @t" + repeat(" CROSS JOIN @t", 5100) + ";").errors() == "too-deep");
  CHECK(Parsed("@r = @t" + repeat(" UNION @t EXCEPT @t", 2600) + ";").errors() == "too-deep");
  CHECK(Parsed("@r = " + repeat("(SELECT * FROM ", 3000)).errors() == "too-deep");
  CHECK(Parsed(repeat("IF a THEN ", 3000)).errors().starts_with("too-deep"));
}

TEST_CASE("a damaged script gives statements or errors, each with a place inside the text") {
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    string text(kWholeGrammar);
    for (int edit = 0; edit < 25; ++edit) {
      const string piece = text.substr(random() % text.size(), random() % 4);
      text.replace(random() % text.size(), random() % 4, piece);
    }
    text.resize(text.size() - random() % 2000);
    const Parsed parsed(text);
    CHECK_FALSE((parsed.script.statements.empty() && parsed.diagnostics.render().empty()));
    for (const Diagnostic& error : parsed.diagnostics.all()) {
      REQUIRE((error.span.begin <= error.span.end && error.span.end <= text.size()));
    }
  }
}

}  // namespace
}  // namespace usql
