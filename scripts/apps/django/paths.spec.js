const { test, expect } = require("@playwright/test");

const unique = () => Math.random().toString(36).slice(2);
const field = (page, label) => page.getByLabel(label, { exact: true });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });

async function signIn(page) {
  await page.goto("/admin/");
  await field(page, "Username:").fill("ann");
  await field(page, "Password:").fill("correct-horse");
  await button(page, "Log in").click();
  await expect(page.getByText("Site administration")).toBeVisible();
}

async function addUser(page, name) {
  await page.goto("/admin/auth/user/add/");
  await field(page, "Username:").fill(name);
  await field(page, "Password:").fill("battery-staple");
  await field(page, "Password confirmation:").fill("battery-staple");
  await button(page, "Save").click();
  await expect(page.getByText("was added successfully")).toBeVisible();
}

test("sign-in-and-out", async ({ page }) => {
  await page.goto("/admin/");
  await field(page, "Username:").fill("ann");
  await field(page, "Password:").fill("wrong");
  await button(page, "Log in").click();
  await expect(page.getByText("Please enter the correct username and password")).toBeVisible();
  await field(page, "Password:").fill("correct-horse");
  await button(page, "Log in").click();
  await expect(page.getByText("Site administration")).toBeVisible();
  await button(page, "Log out").click();
  await expect(page.getByText("Logged out")).toBeVisible();
  await link(page, "Log in again").click();
  await expect(button(page, "Log in")).toBeVisible();
});

test("edit-user", async ({ page }) => {
  const name = `bob-${unique()}`;
  await signIn(page);
  await addUser(page, name);
  await field(page, "First name:").fill("Robert");
  await field(page, "Email address:").fill("bob@example.com");
  await field(page, "Staff status").check();
  await button(page, "Save").click();
  await expect(page.getByText("was changed successfully")).toBeVisible();
  await link(page.locator("#result_list"), name).click();
  await expect(field(page, "First name:")).toHaveValue("Robert");
  await expect(field(page, "Staff status")).toBeChecked();
});

test("refuse-bad-passwords", async ({ page }) => {
  const name = `cat-${unique()}`;
  await signIn(page);
  await link(page, "Users").click();
  await link(page, "Add user").click();
  await field(page, "Username:").fill(name);
  await field(page, "Password:").fill("battery-staple");
  await field(page, "Password confirmation:").fill("battery-stable");
  await button(page, "Save").click();
  await expect(page.getByText("The two password fields didn’t match.")).toBeVisible();
  await field(page, "Password:").fill("tiny");
  await field(page, "Password confirmation:").fill("tiny");
  await button(page, "Save").click();
  await expect(page.getByText("This password is too short.")).toBeVisible();
  await expect(field(page, "Username:")).toHaveValue(name);
});

test("group-with-permissions", async ({ page }) => {
  const name = `editors-${unique()}`;
  await signIn(page);
  await link(page, "Groups").click();
  await link(page, "Add group").click();
  await field(page, "Name:").fill(name);
  await page.locator("#id_permissions_from").selectOption({ label: "Sessions | session | Can view session" });
  await button(page, "Choose selected permissions").click();
  await button(page, "Save and continue editing").click();
  await expect(page.getByText("was added successfully")).toBeVisible();
  await expect(page.locator("#id_permissions_to")).toContainText("Can view session");
  await link(page, "History").click();
  await expect(page.getByText(`Change history: ${name}`)).toBeVisible();
  await expect(page.getByText("Added.")).toBeVisible();
});

test("search-and-delete", async ({ page }) => {
  const name = `dan-${unique()}`;
  await signIn(page);
  await addUser(page, name);
  await page.goto("/admin/auth/user/");
  await page.locator("#searchbar").fill(name);
  await page.keyboard.press("Enter");
  await expect(page.getByText("1 result")).toBeVisible();
  await page.getByRole("row").filter({ hasText: name }).getByRole("checkbox").check();
  await page.getByRole("combobox").selectOption({ label: "Delete selected users" });
  await button(page, "Go").click();
  await expect(page.getByText("Are you sure you want to delete the selected user?")).toBeVisible();
  await button(page, "Yes, I’m sure").click();
  await expect(page.getByText("Successfully deleted 1 user.")).toBeVisible();
  await expect(link(page, name)).toBeHidden();
});
