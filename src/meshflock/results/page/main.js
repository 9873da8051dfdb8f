document.getElementById("text").textContent = JSON.stringify(JSON.parse(document.getElementById("summary").text), null, 2);
