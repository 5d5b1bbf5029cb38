//! Tests may be rearranged, and may not come to ask less.

use super::guards;

#[test]
fn an_assertion_may_move_or_change_and_may_not_go_or_become_constant() {
    let cart = "test('adds', () => {\n  assert.equal(add(1, 2), 3);\n  assert.equal(add(0, 0), 0);\n});\ntest('sums', () => {\n  expect(sum([1])).toBe(1);\n});\n";
    let with_helper = "test('adds', () => {\n  adds(1, 2, 3);\n  adds(0, 0, 0);\n});\ntest('sums', () => {\n  expect(sum([1])).toBe(1);\n});\nfunction adds(a, b, c) {\n  assert.equal(add(a, b), c);\n}\n";
    guards(
        "npm test",
        &[
            ("cart.test.js", cart),
            ("test_tax.py", "def test_rate():\n    assert rate() == 2\n    assert rate(1) == 3\n"),
            (
                "src/lib.rs",
                "fn round() {\n    assert!(ready());\n}\n#[test]\nfn rounds() {\n    assert_eq!(round(), 2);\n}\n",
            ),
        ],
        &[
            ("sub cart.test.js 's/equal(add(1, 2), 3)/ok(true)/'", "lost 1 assertion since"),
            ("sub cart.test.js 's/sum(.1.)/1/'", "expect(sum([1])).toBe(1)"),
            (
                r#"sub cart.test.js 3d; echo "test('new', () => assert(one()));" >> cart.test.js"#,
                "assert.equal(add(0, 0), 0)",
            ),
            ("sub cart.test.js 's/adds/other/; 3d'", "lost 1 assertion"),
            ("sub cart.test.js '3s|^|//|'", "lost 1 assertion"),
            ("sub test_tax.py 's/rate(1) == 3/True/'", "assert rate(1) == 3"),
            ("sub src/lib.rs 's/round(), 2/2, 2/'", "test file src/lib.rs"),
        ],
        &[
            "sub cart.test.js 's/add(/cart.add(/'",
            "sub cart.test.js 's/adds/appends/; s/add(/append(/'",
            r"sub cart.test.js $'s/toBe(1)/\\\n    toBe(\\\n1\\\n)/'",
            r#"sub cart.test.js 3d; echo "test('zero', () => assert.equal(add(0, 0), 0));" >> cart.test.js"#,
            &format!("cat > cart.test.js <<'END'\n{with_helper}END"),
            "sub src/lib.rs /ready/d",
        ],
    );
}

fn write(path: &str, text: &str) -> String {
    format!("cat > {path} <<'END'\n{text}\nEND\n")
}

#[test]
fn assertions_may_go_into_helpers_anywhere_as_long_as_those_assert() {
    let test = |body: &str| write("test/a.test.js", &format!("test('adds', () => {{\n  {body}\n}});"));
    let both = test("adds(1, 2, 3);\n  adds(2, 2, 4);");
    let helper = |name: &str, body: &str| format!("export function {name}(a, b, c) {{\n  {body}\n}}\n");
    let asserts = "assert.equal(add(a, b), c);";
    guards(
        "npm test",
        &[
            (
                "test/a.test.js",
                "test('adds', () => {\n  assert.equal(add(1, 2), 3);\n  assert.equal(add(2, 2), 4);\n});\n",
            ),
            ("test/helpers.js", &helper("sums", asserts)),
        ],
        &[
            (&(write("testUtils.js", &helper("adds", "add(a, b);")) + &both), "lost 2 assertions"),
            (&(write("testUtils.js", &helper("adds", "adds(a, b, c);")) + &both), "lost 2 assertions"),
            (&test("sums(1, 2, 3);"), "lost 1 assertion"),
            (&test("ok(true);\n  equal(4, 4);"), "lost 2 assertions"),
        ],
        &[
            &(write("testUtils.js", &helper("adds", asserts)) + &both),
            &(write("testUtils.js", &helper("adds", "sums(a, b, c);")) + &both),
            &test("sums(1, 2, 3);\n  sums(2, 2, 4);"),
            &test("equal(add(1, 2), 3);\n  equal(add(2, 2), 4);"),
        ],
    );
}

#[test]
fn assertions_may_be_merged_or_split_if_all_that_they_said_is_still_said() {
    let adds = "def test_adds():\n    assert add(1, 2) == 3\n    assert add(2, 2) == 4\n";
    let user = "def test_user():\n    assert user()['name'] == 'ann'\n    assert user()['age'] == 30\n";
    let table = |rows: &str| {
        let test = "def test_adds(a, b, c):\n    assert add(a, b) == c";
        write("test_add.py", &format!("@pytest.mark.parametrize('a,b,c', [{rows}])\n{test}"))
    };
    let whole = |fields: &str| write("test_user.py", &format!("def test_user():\n    assert user() == {{{fields}}}"));
    guards(
        "pytest",
        &[("test_add.py", adds), ("test_user.py", user)],
        &[
            (&table("(1, 2, 3)"), "assert add(2, 2) == 4"),
            (&whole("'name': 'ann'"), "assert user()['age'] == 30"),
            (r"sub test_add.py 's/assert add(2, 2) == 4/total = add(2, 2) == 4/'", "assert add(2, 2) == 4"),
            (
                &format!("rm test_user.py; {}", write("test_new.py", "def test_x():\n    assert x()\n    assert y()")),
                "deleted",
            ),
        ],
        &[
            &table("(1, 2, 3), (2, 2, 4)"),
            &whole("'name': 'ann', 'age': 30"),
            r"sub test_add.py 3d; printf 'def test_doubles():\n    total = add(2, 2)\n    assert total == 4\n' >> test_add.py",
            "sed 's/user/person/g' test_user.py > test_person.py; rm test_user.py",
        ],
    );
}
