const { test, expect } = require("@playwright/test");

const unique = () => Math.random().toString(36).slice(2);
const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name });
const heading = (page, name) => page.getByRole("heading", { name });
const card = (page, hasText) => page.locator(".MuiCard-root", { hasText });

async function newStudy(page, name) {
  await page.goto("/");
  await button(page, "Create").click();
  await page.getByLabel("Study name").fill(name);
  await button(page.getByRole("dialog"), "Create").click();
  await expect(heading(page, name)).toBeVisible();
}

test("create-and-search", async ({ page }) => {
  const name = `tea-${unique()}`;
  await newStudy(page, name);
  await page.reload();
  await expect(heading(page, "bread")).toBeVisible();
  await page.getByRole("textbox", { name: "Search study" }).fill(name);
  await expect(page.getByText("bread")).toBeHidden();
  await link(page, name).click();
  await expect(heading(page, "History")).toBeVisible();
  await expect(page.getByText(name)).toBeVisible();
});

test("delete-study", async ({ page }) => {
  const name = `pie-${unique()}`;
  await newStudy(page, name);
  await button(card(page, name), "delete study").click();
  await button(page, "No").click();
  await expect(heading(page, name)).toBeVisible();
  await button(card(page, name), "delete study").click();
  await button(page, "Yes").click();
  // The toast about its creation names it for five seconds.
  await expect(page.getByText(name)).toHaveCount(0, { timeout: 10_000 });
  await page.reload();
  await expect(heading(page, "bread")).toBeVisible();
  await expect(page.getByText(name)).toHaveCount(0);
});

test("browse-trials", async ({ page }) => {
  await page.goto("/");
  await link(page, "bread").click();
  await expect(page.getByText("Best Trial (number=4)")).toBeVisible();
  await link(page, "Details").click();
  await expect(page.getByText("Trial 4 (trial_id=5)")).toBeVisible();
  await button(page, "Trial 7 Complete").click();
  await expect(page.getByText("Trial 7 (trial_id=8)")).toBeVisible();
  await expect(page.getByText("Trial 4 (trial_id=5)")).toBeHidden();
  await page.reload();
  await expect(page.getByText("Trial 7 (trial_id=8)")).toBeVisible();
});

test("read-charts", async ({ page }) => {
  await page.goto("/");
  await link(page, "coffee").click();
  await expect(page.getByText("coffee (id=2)")).toBeVisible();
  await page.getByLabel("Log y scale").check();
  await page.getByLabel("Datetime start").check();
  await expect(page.getByRole("radio", { name: "Number" })).not.toBeChecked();
  await link(page, "Analytics").click();
  await expect(page.getByText("Hyperparameter Relationships")).toBeVisible();
  await link(page, "Return to the top page").click();
  await link(page, "Compare").click();
  await page.getByRole("button", { name: "soup" }).click();
  await expect(page.getByText("EDF for Objective 0")).toBeVisible();
});

test("write-note", async ({ page }) => {
  const mark = unique();
  await page.goto("/");
  await link(page, "soup").click();
  await link(page, "Note").click();
  await page.getByTestId("EditIcon").click();
  await page.getByRole("textbox").fill(`Needs **more salt** ${mark}`);
  await button(page, "Save").click();
  await expect(page.getByText(`Needs more salt ${mark}`)).toBeVisible();
  await page.reload();
  await expect(page.getByText("soup (id=3)")).toBeVisible();
  await expect(page.getByText(`Needs more salt ${mark}`)).toBeVisible();
});
