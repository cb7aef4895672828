# Does the jobs in jobs.txt, with each exported file in a module of its own.

const files = Dict{String,Module}()

function load(file)
    get!(files, file) do
        own = Module()
        Base.include(own, abspath("$file.jl"))
        own
    end
end

# Row-major order.
flat(value::Number) = [value]
flat(values::AbstractArray) = vec(permutedims(values, ndims(values):-1:1))

function run_job(index, file, name, arguments)
    points = reshape(reinterpret(Float64, read("$index.in")), arguments, :)
    exported = invokelatest(getglobal, load(file), Symbol(name))

    open("$index.out", "w") do out
        for point in eachcol(points)
            write(out, flat(invokelatest(exported, point...))::Vector{Float64})
        end
    end
end

for line in eachline("jobs.txt")
    index, file, name, _, arguments = split(line)
    try
        run_job(index, file, name, parse(Int, arguments))
    catch error
        write("$index.err", sprint(showerror, error))
    end
end
