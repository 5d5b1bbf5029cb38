const { test, expect } = require("@playwright/test");

const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });
const cell = (page, name) => page.getByRole("cell", { name, exact: true });
const row = (page, hasText) => page.getByRole("row").filter({ hasText });

async function signIn(page) {
  await page.goto("/#/login");
  await page.getByRole("textbox", { name: "Username" }).fill("janedoe");
  await page.locator("input[name=password]").fill("password");
  await button(page, "Sign in").click();
  await expect(page.getByText("1-10 of 12")).toBeVisible();
}

test("sign-in-and-out", async ({ page }) => {
  await page.goto("/");
  await page.getByRole("textbox", { name: "Username" }).fill("janedoe");
  await page.locator("input[name=password]").fill("wrong");
  await button(page, "Sign in").click();
  await expect(page.getByText("Unauthorized")).toBeVisible();
  await page.locator("input[name=password]").fill("password");
  await button(page, "Sign in").click();
  await expect(page.getByText("Jane Doe")).toBeVisible();
  await button(page, "Profile").click();
  await page.getByRole("menuitem", { name: "Logout" }).click();
  await expect(button(page, "Sign in")).toBeVisible();
});

test("edit-post", async ({ page }) => {
  const title = `Tea ${Math.random().toString(36).slice(2)}`;
  await signIn(page);
  await cell(page, "Post 3").click();
  await link(page, "Edit").click();
  await page.getByRole("textbox", { name: "Title" }).fill(title);
  await page.getByRole("textbox", { name: "Content" }).fill("Steep for three minutes");
  await button(page, "Save").click();
  await expect(page.getByText("Element updated")).toBeVisible();
  await expect(row(page, title)).toContainText("Steep for three minutes");
  await expect(page.getByText("Post 3")).toBeHidden();
});

test("page-and-sort", async ({ page }) => {
  const byTitle = page.getByRole("button").filter({ hasText: "Title" });
  await signIn(page);
  await button(page, "Go to next page").click();
  await expect(page.getByText("11-12 of 12")).toBeVisible();
  await expect(page.getByText("Post 12")).toBeVisible();
  await byTitle.click();
  await expect(page.getByText("1-10 of 12")).toBeVisible();
  await expect(page.getByText("Post 9")).toBeHidden();
  await byTitle.click();
  await expect(page.getByText("Post 9")).toBeVisible();
});

test("delete-and-undo", async ({ page }) => {
  await signIn(page);
  await row(page, "Post 2").getByRole("checkbox").check();
  await row(page, "Post 4").getByRole("checkbox").check();
  await expect(page.getByText("2 items selected")).toBeVisible();
  await button(page, "Delete").click();
  await expect(page.getByText("2 elements deleted")).toBeVisible();
  await expect(page.getByText("Post 2")).toBeHidden();
  await button(page, "Undo").click();
  await expect(page.getByText("Post 2")).toBeVisible();
  await expect(page.getByText("Post 4")).toBeVisible();
});

test("follow-reference", async ({ page }) => {
  await signIn(page);
  await page.getByRole("menuitem", { name: "Comments" }).click();
  await expect(page.getByText("1-10 of 11")).toBeVisible();
  await cell(page, "Comment 3").click();
  await expect(link(page, "Edit")).toBeVisible();
  await link(page, "Post 2").click();
  await expect(page.getByText("Content 2")).toBeVisible();
  await page.goBack();
  await expect(page.getByText("Comment 3")).toBeVisible();
});
