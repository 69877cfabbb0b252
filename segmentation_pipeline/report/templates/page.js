// Copying a rule, and unfolding it for a link or for print.
(() => {
  for (const button of document.querySelectorAll(".copy")) {
    button.addEventListener("click", async () => {
      const rule = button.previousElementSibling;
      try {
        await navigator.clipboard.writeText(rule.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(rule);
        button.textContent = "Selected: now copy it";
      }
    });
    button.addEventListener("blur", () => { button.textContent = "Copy"; });
  }

  for (const link of document.querySelectorAll('a[href^="#rule-"]')) {
    link.addEventListener("click", () => { document.querySelector(link.hash).open = true; });
  }

  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const each of folded) each.open = true;
  });
  addEventListener("afterprint", () => {
    for (const each of folded) each.open = false;
  });
})();
