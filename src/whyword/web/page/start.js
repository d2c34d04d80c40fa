// Opens the text that this tab held before a reload, or else an example.
edit(JSON.parse(sessionStorage.getItem(draftKey)) ?? first);
if (model.rows) listRows();
