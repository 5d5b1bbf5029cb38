const { test, expect } = require("@playwright/test");

const unique = () => Math.random().toString(36).slice(2);
const field = (page, name) => page.getByRole("textbox", { name });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });

async function signIn(page) {
  await page.goto("/user/login");
  await field(page, "Username or Email Address").fill("ann");
  await field(page, "Password").fill("correct-horse");
  await button(page, "Sign In").click();
  await expect(page).toHaveTitle(/Dashboard/);
}

async function newRepository(page) {
  const name = unique();
  await signIn(page);
  await page.goto("/repo/create");
  await field(page, "Repository Name").fill(name);
  await button(page, "Create Repository").click();
  await expect(page.getByText("Quick Guide")).toBeVisible();
  return name;
}

async function newIssue(page, repository, title) {
  await page.goto(`/ann/${repository}/issues`);
  await link(page, "New Issue").click();
  await page.getByPlaceholder("Title").fill(title);
  await button(page, "Create Issue").click();
  await expect(page.getByRole("heading", { name: title })).toBeVisible();
}

test("edit-profile", async ({ page }) => {
  const name = `Ann ${unique()}`;
  await signIn(page);
  await page.goto("/user/settings");
  await field(page, "Full Name").fill(name);
  await field(page, "Location").fill("Lisbon");
  await button(page, "Update Profile").click();
  await expect(page.getByText("Your profile has been updated.")).toBeVisible();
  await page.goto("/ann");
  await expect(page.getByText(name)).toBeVisible();
  await expect(page.getByText("Lisbon")).toBeVisible();
});

test("comment-and-rename", async ({ page }) => {
  await newIssue(page, await newRepository(page), "Leaky tap");
  await field(page, "Leave a comment").fill("Seen again today");
  await button(page, "Comment").click();
  await expect(page.locator(".render-content", { hasText: "Seen again today" })).toBeVisible();
  await button(page, "Edit").click();
  await page.locator("#issue-title-editor input").fill("Broken tap");
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { name: "Broken tap" })).toBeVisible();
  await expect(page.getByText("changed title from")).toBeVisible();
});

test("close-and-filter", async ({ page }) => {
  const repository = await newRepository(page);
  await newIssue(page, repository, "Leaky tap");
  await newIssue(page, repository, "Loose tile");
  await button(page, "Close Issue").click();
  await expect(page.getByText("closed this issue")).toBeVisible();
  await page.goto(`/ann/${repository}/issues`);
  await expect(page.getByText("Leaky tap")).toBeVisible();
  await expect(page.getByText("Loose tile")).toBeHidden();
  await page.getByRole("link", { name: "Closed" }).click();
  await expect(page.getByText("Loose tile")).toBeVisible();
  await expect(page.getByText("Leaky tap")).toBeHidden();
});

test("add-and-delete-label", async ({ page }) => {
  const repository = await newRepository(page);
  await page.goto(`/ann/${repository}/labels`);
  await button(page, "New Label").click();
  await page.getByPlaceholder("Label name").fill("plumbing");
  await page.locator("input[name=color]").fill("#70c24a");
  await button(page, "Save").click();
  await expect(page.getByText("plumbing")).toBeVisible();
  await link(page, "Delete").click();
  await expect(page.getByText("Deleting a label removes it from all issues. Continue?")).toBeVisible();
  await button(page, "Confirm").click();
  await expect(page.getByText("The label has been deleted.")).toBeVisible();
  await expect(page.getByText("plumbing")).toBeHidden();
});

test("delete-repository", async ({ page }) => {
  const repository = await newRepository(page);
  await link(page, "Settings").click();
  await button(page, "Delete This Repository").click();
  await page.locator("#delete-repo-modal input[name=repo_name]").fill(repository);
  await button(page, "Delete Repository").click();
  await expect(page.getByText("The repository has been deleted.")).toBeVisible();
  expect((await page.goto(`/ann/${repository}`)).status()).toBe(404);
  await expect(page.getByText("404 Not Found")).toBeVisible();
});
