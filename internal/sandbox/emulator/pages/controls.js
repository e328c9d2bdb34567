// A button posts its name and value to a control, as a script would.
for (const button of document.querySelectorAll("button[data-post]")) {
  button.addEventListener("click", async () => {
    button.disabled = true;
    try {
      const body = JSON.stringify(button.name ? { [button.name]: button.value } : {});
      const answer = await fetch(button.dataset.post, { method: "POST", body });
      if (!answer.ok) throw new Error((await answer.json()).detail);
      location.reload();
    } catch (failure) {
      const error = document.getElementById("error");
      error.textContent = failure.message;
      error.hidden = button.disabled = false;
      error.scrollIntoView({ block: "nearest" });
    }
  });
}
